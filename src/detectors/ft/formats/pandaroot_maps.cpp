#include "detectors/ft/formats/pandaroot_maps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/stop.hpp"
#include "core/text.hpp"
#include "io/csv_fields.hpp"
#include "io/hdf5_reader.hpp"
#include "io/line_reader.hpp"
#include "io/reader.hpp"
#include "io/root_files.hpp"
#include "physics/field.hpp"

namespace hitweave::ft {
namespace {

using physics::Symmetry;

/// The words of a text file, whatever its lines.
class Words {
 public:
  explicit Words(const io::Path& path) : lines_(io::ByteReader(path)) {}

  /// Empty at the end.
  std::string next() {
    for (std::string_view line; taken_ == words_.size(); taken_ = 0) {
      if (!lines_.next(line)) return {};
      words_ = io::is_filler(line) ? std::vector<std::string>() : io::split_fields(trimmed(line), ' ');
    }
    return words_[taken_++];
  }

  double number(std::string_view meaning) {
    const std::string word = next();
    if (word.empty()) fail(fmt::format("the file ends before {}", meaning));
    const std::optional<double> value = io::to_number(word, 0);
    if (!value || !(std::abs(*value) < 1e9)) fail(fmt::format("{} is no number for {}", shown(word), meaning));
    return *value;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}", lines_.name(), lines_.line_number(), cause));
  }

 private:
  io::LineReader lines_;
  std::vector<std::string> words_;
  std::size_t taken_ = 0;
};

std::optional<Symmetry> symmetry_named(const std::string& word) {
  static const std::map<std::string, Symmetry> kinds{{"nosym", Symmetry::none},
                                                     {"Solenoid", Symmetry::solenoid},
                                                     {"Dipole", Symmetry::dipole},
                                                     {"Trans", Symmetry::transition}};
  const auto found = kinds.find(word);
  return found != kinds.end() ? std::optional(found->second) : std::nullopt;
}

bool is_pandaroot_map(const io::Path& path) {
  return std::filesystem::is_regular_file(path) && io::kind_of(path) == io::FileKind::other &&
         symmetry_named(Words(path).next());
}

double tesla_per_unit(Words& words) {
  const std::string unit = words.next();
  if (unit != "T" && unit != "kG" && unit != "G")
    words.fail(fmt::format("the unit is {}, not T, kG or G", shown(unit)));
  return unit == "T" ? 1 : (unit == "kG" ? 0.1 : 1e-4);
}

struct Axis {
  double first, last, points;

  [[nodiscard]] double at(int i) const { return first + (last - first) * i / (points - 1); }
};

Axis axis_from(Words& words, char name) {
  const std::string meaning = fmt::format("the grid in {}", name);
  const Axis axis{words.number(meaning), words.number(meaning), words.number(meaning)};
  if (!(axis.last > axis.first && axis.points >= 2 && axis.points == std::floor(axis.points)))
    words.fail(meaning + " must be its lowest value, its highest, and a count of at least 2");
  return axis;
}

/// Returns the map's range in z.
Axis append_map(const io::Path& path, int number, Table& table) {
  constexpr double kMostPoints = 1 << 24;
  Words words(path);
  const Symmetry symmetry = symmetry_named(words.next()).value_or(Symmetry::none);
  const double unit = tesla_per_unit(words);
  const std::array axes{axis_from(words, 'x'), axis_from(words, 'y'), axis_from(words, 'z')};
  if (static_cast<double>(table.rows()) + axes[0].points * axes[1].points * axes[2].points > kMostPoints)
    words.fail(fmt::format("a field may have {:.0f} points at most", kMostPoints));
  for (int i = 0; i < axes[0].points; ++i) {
    for (int j = 0; j < axes[1].points; ++j) {
      stop_if_asked();
      for (int k = 0; k < axes[2].points; ++k) {
        auto column = table.columns.begin();
        for (const double place : {axes[0].at(i), axes[1].at(j), axes[2].at(k)}) (column++)->push_back(place);
        for (int axis = 0; axis < 3; ++axis)
          (column++)->push_back(static_cast<float>(unit * words.number("the grid's next field value")));
        for (const int value : {number, static_cast<int>(symmetry)})
          (column++)->push_back(static_cast<std::uint8_t>(value));
      }
    }
  }
  if (!words.next().empty()) words.fail("there are more values than the grid has points");
  return axes[2];
}

std::set<io::Path> maps_at(const io::Path& path) {
  if (!std::filesystem::is_directory(path)) return is_pandaroot_map(path) ? std::set{path} : std::set<io::Path>();
  std::set<io::Path> maps;
  for (const auto& entry : std::filesystem::directory_iterator(path)) {
    const io::Path& file = entry.path();
    const std::string name = file.filename().string();
    if (!name.starts_with('.') && (name.ends_with(".dat") || name.ends_with(".dat.gz"))) maps.insert(file);
  }
  for (const io::Path& file : maps) {
    if (!is_pandaroot_map(file))
      throw InputError(file.string() + " is no field map: it does not begin with nosym, Solenoid, Dipole or Trans");
  }
  return maps;
}

}  // namespace

void read_pandaroot_maps(Conditions& conditions) {
  const std::string& path = conditions.settings.text("field.map");
  if (path.empty() || conditions.tables.contains("field.map")) return;
  Table table{path, {}};
  for (const char* name : {"x_cm", "y_cm", "z_cm"}) table.columns.emplace_back(name, Type::float64);
  for (const char* name : {"bx_t", "by_t", "bz_t"}) table.columns.emplace_back(name, Type::float32);
  for (const char* name : {"map", "symmetry"}) table.columns.emplace_back(name, Type::uint8);
  std::map<io::Path, Axis> ranges;
  for (const io::Path& file : maps_at(path)) {
    const Axis own = append_map(file, static_cast<int>(ranges.size()), table);
    // PandaRoot keeps the maps of all beam momenta in one folder, and their sum would be no field of PANDA's.
    for (const auto& [earlier, other] : ranges) {
      const double shared = std::min(own.last, other.last) - std::max(own.first, other.first);
      if (2 * shared <= std::min(own.last - own.first, other.last - other.first)) continue;
      throw InputError(fmt::format("{} and {} cover the same z. Give a folder with the maps of one beam momentum alone",
                                   earlier.string(), file.string()));
    }
    ranges.emplace(file, own);
  }
  if (!ranges.empty()) conditions.tables.emplace("field.map", std::move(table));
}

}  // namespace hitweave::ft
