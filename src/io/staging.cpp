#include "io/staging.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>

#include "hitweave/error.hpp"

namespace hitweave::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagedMark = ".partial-";
constexpr std::size_t kStagedDigits = 8;
constexpr std::string_view kStagedFolder = "hitweave";

/// Before the name of an empty staged file: the folder's file of that name is to go.
constexpr std::string_view kGoneMark = ".gone.";

std::string staged_name(std::string_view name) {
  return fmt::format(".{}{}{:0{}x}", name, kStagedMark, std::random_device{}(), kStagedDigits);
}

std::set<std::string> names_in(const Path& folder) {
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

void make_empty_file(const Path& file) {
  if (!std::ofstream(file)) throw fs::filesystem_error("", file, {errno, std::generic_category()});
}

/// Puts a file on the disk, with the mode of the one that it is to replace.
void make_ready(const Path& file, const Path& replaced) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL) ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  if (error != 0) throw fs::filesystem_error("", file, {error, std::generic_category()});
  std::error_code has_no_modes;
  if (fs::exists(replaced)) fs::permissions(file, fs::status(replaced).permissions(), has_no_modes);
}

/// Can be repeated from any point. The earlier record goes first and the new one comes last, so no record ever stands
/// beside tables that are not its own.
void move_in(const Path& folder) {
  const Path arriving = folder / kArrivingName;
  std::set<std::string> names = names_in(arriving);
  if (names.erase(kRunRecordName) > 0) {
    fs::remove(folder / kRunRecordName);
    for (const std::string& name : names) {
      if (name.starts_with(kGoneMark)) {
        fs::remove(folder / name.substr(kGoneMark.size()));
        fs::remove(arriving / name);
      } else {
        fs::rename(arriving / name, folder / name);
      }
    }
    fs::rename(arriving / kRunRecordName, folder / kRunRecordName);
  }
  fs::remove(arriving);
}

[[noreturn]] void cannot_write(const Path& target, const fs::filesystem_error& error) {
  throw Error(fmt::format("cannot write {}: {}", target.string(), error.code().message()));
}

}  // namespace

bool is_staged(const Path& path) {
  const std::string name = path.filename().string();
  return name.starts_with('.') && std::string_view(name).substr(0, name.size() - kStagedDigits).ends_with(kStagedMark);
}

Staging::Staging(const Path& file, Claim claim) : shown_as_(file), claim_(std::move(claim)) { prepare(nullptr); }

Staging::Staging(const Path& folder, const std::set<std::string>& names, Claim claim)
    : shown_as_(folder), claim_(std::move(claim)) {
  prepare(&names);
}

void Staging::prepare(const std::set<std::string>* names) try {
  if (shown_as_.empty()) throw InputError("the output needs a name");
  target_ = fs::weakly_canonical(fs::absolute(shown_as_));
  if (!target_.has_filename()) target_ = target_.parent_path();
  if (names == nullptr) {
    check_file_claim(shown_as_, claim_);
    fs::create_directories(target_.parent_path());
    staged_ = target_.parent_path() / staged_name(target_.filename().string());
    make_empty_file(staged_);
    fs::remove(staged_);
    return;
  }
  // The claim is checked first, so that a folder that is refused stays untouched. It cannot be checked while another
  // job is writing there.
  if (!fs::exists(target_ / FolderLock::kFileName) && !fs::exists(target_ / kArrivingName))
    check_folder_claim(shown_as_, *names, claim_);
  has_made_target_ = fs::create_directories(target_);
  lock_.emplace(target_);
  if (fs::exists(target_ / kArrivingName)) move_in(target_);
  check_folder_claim(shown_as_, *names, claim_);
  for (const std::string& name : names_in(target_)) {
    const bool is_abandoned =
        lock_->is_held() && is_staged(name) && name.starts_with(fmt::format(".{}{}", kStagedFolder, kStagedMark));
    if (is_abandoned) fs::remove_all(target_ / name);
  }
  staged_ = target_ / staged_name(kStagedFolder);
  fs::create_directory(staged_);
} catch (const fs::filesystem_error& error) {
  clean_up();
  cannot_write(shown_as_, error);
}

Staging::~Staging() { clean_up(); }

void Staging::clean_up() {
  std::error_code ignored;
  if (!staged_.empty()) fs::remove_all(staged_, ignored);
  lock_.reset();
  if (has_made_target_) rmdir(target_.c_str());
}

void Staging::start_flush() const {
  const int descriptor = lock_ ? -1 : open(staged_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
  close(descriptor);
}

void Staging::commit_folder() {
  const std::set<std::string> names = names_in(staged_);
  for (const std::string& name : names) make_ready(staged_ / name, target_ / name);
  for (const std::string& name : check_folder_claim(shown_as_, names, claim_)) {
    if (!names.contains(name)) make_empty_file(staged_ / fmt::format("{}{}", kGoneMark, name));
  }
  make_ready(staged_, {});
  fs::rename(staged_, target_ / kArrivingName);
  move_in(target_);
  lock_.reset();
}

void Staging::commit() {
  try {
    if (lock_) return commit_folder();
    make_ready(staged_, target_);
    // Something else may have come there while the job ran.
    check_file_claim(shown_as_, claim_);
    fs::rename(staged_, target_);
  } catch (const fs::filesystem_error& error) {
    cannot_write(shown_as_, error);
  }
}

}  // namespace hitweave::io
