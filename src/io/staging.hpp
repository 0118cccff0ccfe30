#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "io/claim.hpp"
#include "io/folder_lock.hpp"

namespace hitweave::io {

/// A whole output that is being moved into its folder. If the job is killed then, the next one finishes the move.
inline constexpr const char* kArrivingName = ".hitweave-arriving";

/// A hidden place where an output is written: beside a target that is a file, and inside one that is a folder.
/// Without `commit` it is removed, and whatever was at the target stays.
class Staging {
 public:
  /// Each refuses what the claim does not cover, and a place that cannot be written. `names` are the folder's files.
  Staging(const Path& file, Claim claim);
  Staging(const Path& folder, const std::set<std::string>& names, Claim claim);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  [[nodiscard]] const Path& path() const { return staged_; }
  [[nodiscard]] const Claim& claim() const { return claim_; }
  void commit();

  /// Starts writing the data out to the disk, so that `commit` has less to wait for.
  void start_flush() const;

 private:
  void prepare(const std::set<std::string>* names);
  void clean_up();
  void commit_folder();

  Path shown_as_, target_, staged_;
  Claim claim_;
  std::optional<FolderLock> lock_;
  bool has_made_target_ = false;
};

/// Whether a file or folder has the name of a staged one, as a killed job leaves it.
bool is_staged(const Path& path);

}  // namespace hitweave::io
