// An input is a file. What is read of it goes on into the kernels, which must cope with all that a parser lets by.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "detectors/registry.hpp"
#include "detectors/velo/formats/mdf.hpp"
#include "detectors/velo/lhcb.hpp"
#include "flow/jobs/inputs.hpp"
#include "fuzz/targets.hpp"
#include "io/writer.hpp"
#include "support/files.hpp"

namespace hitweave::test {
namespace {

using Seeds = std::vector<std::string>;

const Scratch& scratch() {
  static const Scratch folder;
  return folder;
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string csv_of(Table table, std::size_t most_rows) {
  table.resize(std::min(table.rows(), most_rows));
  io::Output output(scratch() / "seed.csv", {.claim = {"test", {}, true, {table.name}}});
  output.append(table);
  output.commit({});
  return read_bytes(scratch() / "seed.csv");
}

void reconstruct_file(const Detector& detector, const Path& file) {
  static std::map<std::string, Reconstructor> kept;
  if (!kept.contains(detector.name))
    kept.try_emplace(detector.name, detector.name, conditions_of(detector, {}), Options{Backend::cpu, 0, 1});
  const auto source = open_input(detector, file);
  for (io::EventBatch batch; source->read(batch, 100, 10000, nullptr);) kept.at(detector.name).run(batch.view());
}

FuzzTarget file_target(const char* detector, const char* name, Seeds (*seeds)()) {
  return {[=](std::string_view bytes) {
            reconstruct_file(detector_named(detector), scratch().write(name, std::string(bytes)));
          },
          seeds};
}

/// The first byte picks a detector, or the reading of every column as `convert` does it.
void read_csv(std::string_view bytes) {
  if (bytes.empty()) return;
  const Path file = scratch().write("hits.csv", std::string(bytes.substr(1)));
  const std::size_t choice = static_cast<std::uint8_t>(bytes.front()) % (all_forms().size() + 1);
  if (choice < all_forms().size()) return reconstruct_file(*all_forms()[choice].detector, file);
  io::read_table(file, "", {});
}

Seeds csv_seeds() {
  Seeds seeds;
  for (std::size_t i = 0; i < all_forms().size(); ++i) {
    const Form& form = all_forms()[i];
    const std::string choice(1, static_cast<char>(i));
    std::string text = csv_of(form.detector->make_simulator(form.conditions())->events(1, 0, 2)["hits"], 8);
    seeds.insert(seeds.end(),
                 {choice + text, choice + text.substr(text.find('\n')), static_cast<char>(all_forms().size()) + text,
                  choice + read_bytes(scratch().write("seed.gz", text))});
    std::string wide = "\xFF\xFE";
    for (const char letter : text) wide += {letter, '\0'};
    std::ranges::replace(text, ',', ';');
    std::ranges::replace(text, '.', ',');
    seeds.insert(seeds.end(),
                 {choice + wide, fmt::format("{}\xEF\xBB\xBF\"A title\"\r\n# more\r\n\r\n{}", choice, text)});
  }
  return seeds;
}

std::vector<std::vector<std::uint32_t>> raw_events() {
  const Form& form = form_named("banks");
  std::vector<std::vector<std::uint32_t>> events;
  for (const HitRows& rows : form.simulate(1, 3)) {
    std::vector<std::uint32_t>& words = events.emplace_back();
    for (const HitRow& row : rows) words.push_back(static_cast<std::uint32_t>(row[0]));
  }
  return events;
}

Seeds mdf_seeds() {
  Seeds seeds;
  for (const std::vector<std::uint32_t>& words : raw_events()) {
    for (const char* codec : {"none", "zlib", "xz", "lz4"}) {
      const std::string record = bytes_of(lhcb::mdf_record({words, 1, 2}, codec));
      // Without a checksum, changes get past the first test.
      seeds.push_back(std::string(record).replace(12, 4, 4, '\0') + (seeds.empty() ? record : ""));
    }
  }
  return seeds;
}

Seeds bin_seeds() {
  std::vector<std::uint32_t> words = raw_events().front();
  const std::string newer = bytes_of(words);
  words.erase(words.begin() + 1 + words.front());
  return {newer, bytes_of(words)};
}

Seeds dump_seeds() {
  const HitRows hits = form_named("tpc").simulate(1, 1).front();
  std::string sectors;
  for (int sector = 0; sector < 36; ++sector) {
    std::string records;
    for (const HitRow& hit : hits) {
      if (hit[0] != sector) continue;
      records += bytes_of(std::vector{0, static_cast<int>(hit[1])});
      for (const double value : {hit[2], hit[3], hit[4], 0.0})
        records += bytes_of(std::vector{static_cast<float>(value)});
    }
    sectors += bytes_of(std::vector{static_cast<int>(records.size() / 24)}) + records;
  }
  return {sectors, "CAv1" + bytes_of(std::vector{1, 0}) + sectors};
}

void run_with_file(const Form& form, const std::string& key, const Path& file) {
  static std::map<std::string, std::vector<HitRows>> samples;
  if (!samples.contains(form.name)) samples[form.name] = form.simulate(1, 2);
  Conditions conditions = form.conditions(form.name == "pf" ? 1 : 0);
  conditions.settings.set(key, file.string());
  Reconstructor reconstructor(form.detector->name, conditions, {Backend::cpu, 0, 1});
  run_soundly(form, reconstructor, samples[form.name]);
}

/// The nominal geometry, in the three layouts that io/allen_files.cpp knows.
Seeds blob_seeds() {
  const Detector& velo = detector_named("velo");
  const Table sensors = velo.geometry(default_conditions("velo"), false);
  const Table columns = velo.geometry(default_conditions("velo"), true);
  const auto tables = [&]<class Real>(std::size_t before, std::size_t between, std::size_t floats, Real /*type*/) {
    std::string bytes(before, '\0');
    for (const char* name : {"centre_mm", "step_mm"}) {
      for (int row = 0; row < lhcb::kColumns; ++row)
        bytes += bytes_of(std::vector{static_cast<Real>(columns[name].number(row))});
      bytes.append(between, '\0');
    }
    if (before > 0) bytes.append(before == 16 ? 4 : 8, '\0');
    for (int sensor = 0; sensor < lhcb::kSensors; ++sensor) {
      std::vector<float> transform;
      for (const char* name : lhcb::kTransformNames)
        transform.push_back(static_cast<float>(sensors[name].number(sensor)));
      transform.resize(floats);
      bytes += bytes_of(transform);
    }
    return bytes;
  };
  return {tables(224, 8, 12, 0.0F), tables(0, 0, 16, 0.0F), tables(16, 0, 16, 0.0)};
}

struct ConditionsFile {
  const char *form, *key, *seed;  // without a seed, the start of the built-in geometry
};
constexpr std::array<ConditionsFile, 20> kConditionsFiles{{
    {"ft", "geometry", nullptr},
    {"ft", "mask", "straw\n5\n77\n"},
    {"ft", "field.map", "z_cm,by_t\n300,0\n450,0.8\n600,0\n"},
    {"ft", "straw.resolution", "radius_cm,sigma_um\n0,160\n0.5,70\n"},
    {"ft", "drift.curve", "time_ns,radius_cm\n0,0\n130,0.5\n"},
    {"stt", "geometry", nullptr},
    {"stream", "mask", "straw\n5\n77\n"},
    {"stream", "drift.curve", "time_ns,radius_cm\n0,0\n100,0.3\n240,0.5\n"},
    {"stream", "drift.offsets", "straw,offset_ns\n5,1.5\n77,-2\n"},
    {"straws", "geometry", nullptr},
    {"straws", "alignment", "layer,shift_cm,turn_rad,depth_cm\n1,0.05,0.001,0\n7,-0.1,0,0.2\n"},
    {"ft", "alignment", "layer,shift_cm,turn_rad,depth_cm\n1,0.05,0.001,0\n7,-0.1,0,0.2\n"},
    {"velo", "geometry", nullptr},
    {"velo", "columns", nullptr},
    {"banks", "mask", "sensor,col,row\n3,-1,-1\n7,20,30\n"},
    {"pf", "geometry", nullptr},
    {"pf", "mask", "subdet,ieta,iphi,depth\n1,3,0,0\n"},
    {"pf", "threshold_table", "noise_gev,seed_gev,subdet,depth\n0.1,0.2,1,0\n0.3,0.5,2,1\n"},
    {"tpc", "geometry", nullptr},
    {"tpc", "mask", "sector,row\n3,-1\n4,70\n"},
}};

/// The first byte picks the file.
void read_conditions(std::string_view bytes) {
  if (bytes.empty()) return;
  const ConditionsFile& file = kConditionsFiles.at(static_cast<std::uint8_t>(bytes.front()) % kConditionsFiles.size());
  run_with_file(form_named(file.form), file.key, scratch().write("table.csv", std::string(bytes.substr(1))));
}

Seeds conditions_seeds() {
  Seeds seeds;
  for (const ConditionsFile& file : kConditionsFiles) {
    const Form& form = form_named(file.form);
    const bool per_channel = std::string_view(file.key) == "columns";
    seeds.push_back(
        static_cast<char>(seeds.size()) +
        (file.seed != nullptr ? file.seed : csv_of(form.detector->geometry(form.conditions(), per_channel), 768)));
  }
  return seeds;
}

}  // namespace

FuzzTargets parser_targets() {
  const auto read_blob = [](std::string_view bytes) {
    run_with_file(form_named("velo"), "geometry", scratch().write("geometry.bin", std::string(bytes)));
  };
  return {{"csv", {read_csv, csv_seeds}},
          {"mdf", file_target("velo", "events.mdf", mdf_seeds)},
          {"bin", file_target("velo", "0.bin", bin_seeds)},
          {"dump", file_target("tpc", "event.0.dump", dump_seeds)},
          {"blob", {read_blob, blob_seeds}},
          {"conditions", {read_conditions, conditions_seeds}}};
}

}  // namespace hitweave::test
