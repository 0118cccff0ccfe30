#include "io/staging.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <set>

#include "hitweave/error.hpp"
#include "io/raw_reader.hpp"
#include "io/reader.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagedMark = ".partial-";
constexpr std::size_t kStagedDigits = 8;

/// The files of the result in a folder. Anything else there is the user's.
std::set<Path> result_files(const Path& folder) {
  const std::string record = read_run_record(folder);
  if (record.empty()) return {};
  std::set<Path> files{kRunRecordName};
  for (const std::string& table : recorded_tables(record)) files.insert({table + ".csv", table + ".csv.gz"});
  // A simulated sample in LHCb's formats has no tables.
  if (files.size() > 1) return files;
  files.insert(kSampleMdfName);
  for (std::size_t event = 0; fs::exists(folder / fmt::format("{}.bin", event)); ++event)
    files.insert(fmt::format("{}.bin", event));
  return files;
}

void refuse_to_overwrite(const Path& target, bool is_folder, const std::vector<Path>& inputs) {
  if (!fs::exists(target)) return;
  if (is_folder ? !fs::is_directory(target) : !fs::is_regular_file(target)) {
    throw InputError(fmt::format("{} exists and is not a {}", target.string(), is_folder ? "folder" : "regular file"));
  }
  std::vector<Path> replaced{target};
  if (is_folder) {
    const std::set<Path> files = result_files(target);
    if (files.empty() && !fs::is_empty(target)) {
      throw InputError(fmt::format("{} is not empty and holds no earlier result; name a new folder", target.string()));
    }
    for (const Path& file : files) replaced.push_back(target / file);
  }
  for (const Path& input : inputs) {
    for (const Path& path : replaced) {
      std::error_code absent;
      if (fs::equivalent(input, path, absent)) {
        throw InputError(fmt::format("writing to {} would overwrite the input {}", target.string(), input.string()));
      }
    }
  }
}

void flush_to_disk(const Path& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL) ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw fs::filesystem_error("", file, {error, std::generic_category()});
}

[[noreturn]] void cannot_write(const Path& target, const fs::filesystem_error& error) {
  throw Error(fmt::format("cannot write {}: {}", target.string(), error.code().message()));
}

}  // namespace

bool is_staged(const Path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') && std::string_view(name).substr(0, name.size() - kStagedDigits).ends_with(kStagedMark);
}

Staging::Staging(const Path& target, bool is_folder, const std::vector<Path>& inputs) : is_folder_(is_folder) {
  if (target.empty()) throw InputError("the output needs a name");
  try {
    refuse_to_overwrite(target, is_folder, inputs);
    target_ = fs::weakly_canonical(fs::absolute(target));
    if (!target_.has_filename()) target_ = target_.parent_path();
    fs::create_directories(target_.parent_path());
    staged_ = target_.parent_path() / fmt::format(".{}{}{:0{}x}", target_.filename().string(), kStagedMark,
                                                  std::random_device{}(), kStagedDigits);
    if (is_folder) fs::create_directory(staged_);
  } catch (const fs::filesystem_error& error) {
    cannot_write(target, error);
  }
}

Staging::~Staging() {
  std::error_code ignored;
  if (owns_staged_) fs::remove_all(staged_, ignored);
}

void Staging::start_flush() const {
  const int descriptor = is_folder_ ? -1 : open(staged_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
  close(descriptor);
}

void Staging::commit() {
  try {
    if (is_folder_) {
      for (const fs::directory_entry& entry : fs::directory_iterator(staged_)) flush_to_disk(entry.path());
    }
    flush_to_disk(staged_);
    if (is_folder_ && fs::exists(target_) && !fs::is_empty(target_)) return replace_folder();
    fs::rename(staged_, target_);
  } catch (const fs::filesystem_error& error) {
    cannot_write(target_, error);
  }
}

void Staging::replace_folder() {
  const std::set<Path> outdated = result_files(target_);
  std::vector<Path> kept;
  for (const fs::directory_entry& entry : fs::directory_iterator(target_)) {
    const Path name = entry.path().filename();
    if (outdated.contains(name)) continue;
    if (fs::exists(staged_ / name)) {
      throw InputError(
          fmt::format("{} is not part of the earlier result and would be overwritten", entry.path().string()));
    }
    kept.push_back(name);
  }

  // From here the staged folder may hold the user's files, and must outlive a failure.
  owns_staged_ = false;
  if (renameat2(AT_FDCWD, staged_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) != 0) {
    // Network file systems cannot swap in one step.
    const Path aside = staged_.string() + "-earlier";
    fs::rename(target_, aside);
    fs::rename(staged_, target_);
    staged_ = aside;
  }
  for (const Path& name : kept) fs::rename(staged_ / name, target_ / name);
  owns_staged_ = true;
}

}  // namespace hitweave::io
