#include "io/folder_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "hitweave/error.hpp"

namespace hitweave::io {

FolderLock::FolderLock(const std::filesystem::path& folder) : path_(folder / kFileName) {
  for (;;) {
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) throw std::filesystem::filesystem_error("", path_, {errno, std::generic_category()});
    is_held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (!is_held_ && errno == EWOULDBLOCK) {
      close(descriptor_);
      throw InputError(
          fmt::format("another job is writing to {}; choose another output, or wait for it", folder.string()));
    }
    // The last holder may have removed the file after it was opened here.
    struct stat opened {};
    struct stat named {};
    if (fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 && opened.st_ino == named.st_ino) return;
    close(descriptor_);
  }
}

FolderLock::~FolderLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace hitweave::io
