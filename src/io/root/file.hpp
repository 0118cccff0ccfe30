#pragma once

#include <TFile.h>
#include <TTree.h>

#include <memory>
#include <string>
#include <vector>

#include "io/reader.hpp"

namespace hitweave::io {

/// While one lives, what ROOT would print on this thread is collected instead: it reports few failures in any other
/// way.
class RootErrors {
 public:
  RootErrors();
  RootErrors(const RootErrors&) = delete;
  RootErrors& operator=(const RootErrors&) = delete;
  ~RootErrors();

  /// The first error, or an empty string. Warnings, such as those about PandaRoot's classes, do not count.
  [[nodiscard]] const std::string& first() const { return first_; }

 private:
  static void handle(int level, bool abort, const char* location, const char* message);

  std::string first_;
  RootErrors* outer_;
};

/// Refuses a file that is cut short or was never closed.
std::unique_ptr<TFile> open_root_file(const Path& path);

/// The paths of its trees, those in directories too, in alphabetical order.
std::vector<std::string> trees_in(TDirectory& directory);

/// Null if there is none.
TTree* pandaroot_tree(TFile& file);

/// As a split branch, or as branches NAME.MEMBER, which is how uproot writes one.
bool has_collection(TTree& tree, const std::string& name);

}  // namespace hitweave::io
