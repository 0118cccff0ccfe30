#include "io/claim.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/hashes.hpp"
#include "io/hdf5_reader.hpp"
#include "io/root_files.hpp"

namespace hitweave::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarkAttribute = "user.hitweave.written_by";

std::string mark_for(const Path& file, const std::string& writer) { return writer + " " + hash_of_files({&file, 1}); }

bool has_mark(const Path& file, const std::string& writer) {
  std::array<char, 128> buffer{};
  const ssize_t size = getxattr(file.c_str(), kMarkAttribute, buffer.data(), buffer.size());
  const std::string_view mark(buffer.data(), std::max<ssize_t>(size, 0));
  return mark.starts_with(writer + " ") && mark == mark_for(file, writer);
}

/// A report ends with the name and version of the program.
bool is_report(const Path& file) {
  std::string tail(48, ' ');
  std::ifstream(file, std::ios::binary).seekg(-std::ssize(tail), std::ios::end).read(tail.data(), std::ssize(tail));
  return tail.find("<p>hitweave ") != std::string::npos && tail.ends_with("</p></html>\n");
}

/// The inputs, under any of their names.
class Protected {
 public:
  explicit Protected(const Claim& claim) {
    for (const Path& input : std::set<Path>(claim.inputs.begin(), claim.inputs.end())) {
      if (input.empty()) continue;
      add(input);
      std::error_code no_folder;
      for (const fs::directory_entry& event : fs::directory_iterator(input / "raw", no_folder)) {
        if (lower_case(event.path().extension().string()) == ".bin") add(event.path());
      }
      for (const fs::directory_entry& entry : fs::directory_iterator(input, no_folder)) {
        const std::string ending = lower_case(entry.path().extension().string());
        const bool is_data =
            !table_ending_of(entry.path()).empty() || ending == ".mdf" || ending == ".bin" || ending == ".dump";
        if ((is_data && !has_mark(entry.path(), claim.writer)) || entry.path().filename() == kRunRecordName)
          add(entry.path());
      }
    }
  }

  void refuse_to_touch(const Path& path, const Path& target) const {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return;
    const auto input = inputs_.find({status.st_dev, status.st_ino});
    if (input == inputs_.end()) return;
    throw InputError(
        fmt::format("writing to {} would overwrite the input {}", target.string(), input->second.string()));
  }

 private:
  void add(const Path& path) {
    if (struct stat status{}; stat(path.c_str(), &status) == 0)
      inputs_.try_emplace({status.st_dev, status.st_ino}, path);
  }

  std::map<std::pair<dev_t, ino_t>, Path> inputs_;
};

[[noreturn]] void refuse_unforced(const Path& path, std::string_view state) {
  throw InputError(fmt::format("{} {}. Choose another output, or replace it with --force (force=True in Python)",
                               path.string(), state));
}

/// The file's mode is tested directly, because `access` allows root everything.
void refuse_write_protected(const Path& path, const Claim& claim) {
  if (!claim.force && fs::exists(path) && (fs::status(path).permissions() & fs::perms::owner_write) == fs::perms::none)
    refuse_unforced(path, "is write-protected");
}

/// Nothing for what is no output, or one that cannot be read.
std::optional<RunRecord> earlier_record(const Path& path) {
  try {
    return fs::is_directory(path) ? RunRecord::from_toml(read_text(path / kRunRecordName), "") : read_run_record(path);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

bool is_same_kind(const RunRecord& earlier, const Claim& claim) {
  if (earlier.written_by != claim.writer) return false;
  if (claim.command.empty()) return true;
  const auto is_kept = [&](const auto& table) { return claim.tables.contains(table.first); };
  return earlier.command == claim.command && std::ranges::all_of(earlier.tables, is_kept);
}

std::string what_it_holds(const std::optional<RunRecord>& earlier, const Claim& claim) {
  if (!earlier) return fmt::format("exists, and is no earlier output of {}, or was edited since", claim.writer);
  return fmt::format("holds an output of {} with the tables {}, and no earlier one of this {}", earlier->written_by,
                     listed(earlier->tables, [](const auto& table) { return table.first; }), claim.writer);
}

/// The other of NAME.csv and NAME.csv.gz, which a reader might take instead. Empty for other names.
std::string twin_of(const std::string& name) {
  if (name.ends_with(".csv")) return name + ".gz";
  return name.ends_with(".csv.gz") ? name.substr(0, name.size() - 3) : "";
}

std::set<std::string> files_of_output(const Path& folder, const RunRecord& record) {
  std::set<std::string> files{kRunRecordName};
  for (const auto& [table, columns] : record.tables) {
    const std::string plain = table + ".csv";
    const std::string columnar = columnar_ending_of(folder);
    if (table.find('/') != std::string::npos) continue;
    files.insert(!columnar.empty() ? table + columnar : (fs::exists(folder / plain) ? plain : twin_of(plain)));
  }
  if (record.written_by == kCalibrationWriter) files.insert(kConditionsName);
  if (record.tables.contains("hits") || !record.simulated_events) return files;
  if (fs::exists(folder / kSampleMdfName)) {
    files.insert(kSampleMdfName);
    return files;
  }
  for (std::int64_t event = 0; event < *record.simulated_events && fs::exists(folder / fmt::format("{}.bin", event));
       ++event)
    files.insert(fmt::format("{}.bin", event));
  return files;
}

}  // namespace

void mark_written(const Path& file, const std::string& writer) {
  const std::string mark = mark_for(file, writer);
  // On a file system without such attributes, the file then counts as the user's.
  setxattr(file.c_str(), kMarkAttribute, mark.data(), mark.size(), 0);
}

void check_file_claim(const Path& file, const Claim& claim) {
  if (!fs::exists(fs::symlink_status(file))) return;
  if (!fs::is_regular_file(file)) throw InputError(fmt::format("{} exists and is not a regular file", file.string()));
  Protected(claim).refuse_to_touch(file, file);
  refuse_write_protected(file, claim);
  if (claim.force || fs::is_empty(file) || has_mark(file, claim.writer) ||
      (claim.writer == "report" && is_report(file)))
    return;
  const std::optional<RunRecord> earlier = earlier_record(file);
  if (!earlier || !is_same_kind(*earlier, claim)) refuse_unforced(file, what_it_holds(earlier, claim));
  if (is_columnar(kind_of(file))) return;
  for (const std::string& name : is_root(file) ? list_root_tables(file) : list_hdf5_objects(file)) {
    if (!earlier->tables.contains(name))
      refuse_unforced(file, fmt::format("has {}, which was added to it", shown(name)));
  }
}

std::set<std::string> check_folder_claim(const Path& folder, std::set<std::string> names, const Claim& claim) {
  if (!fs::exists(fs::symlink_status(folder))) return {};
  if (!fs::is_directory(folder)) throw InputError(fmt::format("{} exists and is not a folder", folder.string()));
  const std::optional<RunRecord> earlier = earlier_record(folder);
  const bool is_ours = earlier && is_same_kind(*earlier, claim);
  const std::set<std::string> ours = is_ours ? files_of_output(folder, *earlier) : std::set<std::string>();
  for (const std::string& name : std::set(names)) {
    if (!twin_of(name).empty() && !ours.contains(name)) names.insert(twin_of(name));
  }
  names.insert(kRunRecordName);
  names.insert(ours.begin(), ours.end());

  const Protected inputs(claim);
  inputs.refuse_to_touch(folder, folder);
  for (const std::string& name : names) inputs.refuse_to_touch(folder / name, folder);
  refuse_write_protected(folder, claim);
  if (earlier && !is_ours && !claim.force) refuse_unforced(folder, what_it_holds(earlier, claim));
  std::erase_if(names, [&](const std::string& name) { return !fs::exists(fs::symlink_status(folder / name)); });
  for (const std::string& name : names) {
    const Path file = folder / name;
    if (fs::is_directory(file)) throw InputError(fmt::format("{} is a folder, where a file is to go", file.string()));
    if (!ours.contains(name) && !claim.force) refuse_unforced(file, what_it_holds(std::nullopt, claim));
    refuse_write_protected(file, claim);
  }
  return names;
}

}  // namespace hitweave::io
