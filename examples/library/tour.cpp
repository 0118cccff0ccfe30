// The ways to give hits to the library, as docs/embedding.md shows them.
// usage: tour FT_SAMPLE STT_STREAM, which are CSV files of `hitweave simulate`

#include <cstdio>
#include <fstream>
#include <hitweave/extrapolate.hpp>
#include <hitweave/ft.hpp>
#include <hitweave/pipeline.hpp>
#include <hitweave/stt.hpp>
#include <string>
#include <utility>
#include <vector>

namespace {

// These stand in for an experiment's readout and its trigger.

struct Buffer {
  std::vector<std::uint32_t> offsets;
  std::vector<std::int32_t> straws;
  std::vector<float> radii_cm;
  std::vector<hitweave::ColumnView> columns;
};

std::vector<std::shared_ptr<Buffer>> waiting;
std::ifstream stream_file;
std::size_t tracks_seen = 0;

std::shared_ptr<Buffer> load_events(const char* path) {
  auto buffer = std::make_shared<Buffer>();
  std::ifstream file(path);
  int last_event = -1;
  for (std::string line; std::getline(file, line);) {
    int event = 0;
    int straw = 0;
    float radius = 0;
    if (std::sscanf(line.c_str(), "%d,%d,%f", &event, &straw, &radius) != 3) continue;
    if (event != last_event) buffer->offsets.push_back(buffer->straws.size());
    last_event = event;
    buffer->straws.push_back(straw);
    buffer->radii_cm.push_back(radius);
  }
  buffer->offsets.push_back(buffer->straws.size());
  buffer->columns = {{"straw", std::span<const std::int32_t>(buffer->straws)},
                     {"radius_cm", std::span<const float>(buffer->radii_cm)}};
  return buffer;
}

std::shared_ptr<Buffer> wait_for_hits() {
  if (waiting.empty()) return nullptr;
  std::shared_ptr<Buffer> buffer = std::move(waiting.back());
  waiting.pop_back();
  return buffer;
}

bool read(std::vector<std::int32_t>& straws, std::vector<double>& times_ns) {
  straws.clear();
  times_ns.clear();
  for (std::string line; straws.size() < 1000 && std::getline(stream_file, line);) {
    int straw = 0;
    double time = 0;
    if (std::sscanf(line.c_str(), "%d,%lf", &straw, &time) != 2) continue;
    straws.push_back(straw);
    times_ns.push_back(time);
  }
  return !straws.empty();
}

void decide(const hitweave::Tables& result) { tracks_seen += result["tracks"].rows(); }
void use(const hitweave::Tables& result) { decide(result); }

hitweave::Conditions one_batch(const Buffer& hits) {
  const auto& [event_offsets, straws, radii_cm, columns] = hits;

  hitweave::Conditions conditions = hitweave::ft::default_conditions();
  conditions.settings.set("beam.momentum_gev", 8.9);  // the field has no default
  hitweave::ft::Reconstructor reconstructor(conditions, {.backend = hitweave::Backend::cpu});

  const hitweave::Tables& result = reconstructor.run({event_offsets, straws, radii_cm});
  const std::span<const float> momenta = result["tracks"]["p_gev"].values<float>();

  const hitweave::Table wall = hitweave::extrapolate("ft", reconstructor.conditions(), result["tracks"], 774);
  std::printf("one batch: %zu tracks, %zu rows at the wall\n", momenta.size(), wall.rows());
  return conditions;
}

struct Readout : hitweave::Source {
  std::optional<hitweave::Input> next() override {
    const std::shared_ptr<Buffer> buffer = wait_for_hits();
    if (!buffer) return std::nullopt;
    return hitweave::Input{{buffer->offsets, buffer->columns}, buffer};  // the second keeps the first alive
  }
};

struct Trigger : hitweave::Sink {
  void take(hitweave::Output output) override { decide(output.tables); }
};

void source_to_sink(const hitweave::Conditions& conditions) {
  hitweave::ft::Reconstructor reconstructor(conditions, {.devices = {0}, .tables = {"tracks"}});
  Readout readout;
  Trigger trigger;
  reconstructor.run(readout, trigger);
  std::printf("from a source: %zu tracks\n", std::exchange(tracks_seen, 0));
}

void stream() {
  hitweave::Conditions conditions = hitweave::stt::default_conditions();
  conditions.settings.set("beam.momentum_gev", 8.9);
  std::vector<std::int32_t> straws;
  std::vector<double> times_ns;
  hitweave::stt::Reconstructor reconstructor(conditions);
  while (read(straws, times_ns)) use(reconstructor.push({straws, times_ns}));
  use(reconstructor.finish());
  std::printf("from a stream: %zu tracks\n", std::exchange(tracks_seen, 0));
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw hitweave::InputError("usage: tour FT_SAMPLE STT_STREAM");
  waiting.assign(2, load_events(words[1]));
  stream_file.open(words[2]);
  source_to_sink(one_batch(*waiting.front()));
  stream();
} catch (const hitweave::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
