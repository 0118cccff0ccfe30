#pragma once

#include <filesystem>
#include <vector>

namespace hitweave::io {

/// A hidden file or folder beside the target, which takes the target's place in one step.
/// Without `commit` it is removed, and whatever was at the target stays.
class Staging {
 public:
  /// Refuses a target that is or holds an input, and a folder with other contents than a result.
  Staging(const std::filesystem::path& target, bool is_folder, const std::vector<std::filesystem::path>& inputs);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] const std::filesystem::path& path() const { return staged_; }
  void commit();

  /// Lets the disk begin on what is written, so that `commit` has less to wait for.
  void start_flush() const;

 private:
  void replace_folder();

  std::filesystem::path target_;
  std::filesystem::path staged_;
  bool is_folder_;
  bool owns_staged_ = true;
};

/// Whether a file or folder has the name of a staged one, as a killed job leaves it.
bool is_staged(const std::filesystem::path& path);

}  // namespace hitweave::io
