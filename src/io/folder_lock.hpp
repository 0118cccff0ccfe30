#pragma once

#include <filesystem>

namespace hitweave::io {

/// Keeps other jobs from writing into a folder. It is a hidden file there with flock(2) on it, which a killed job lets
/// go.
class FolderLock {
 public:
  static constexpr const char* kFileName = ".hitweave-lock";

  /// An `InputError` if another job has it, and a `filesystem_error` if the folder cannot be written.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  /// False on a file system without locks, where another job may be at work.
  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  std::filesystem::path path_;
  int descriptor_ = -1;
  bool is_held_ = false;
};

}  // namespace hitweave::io
