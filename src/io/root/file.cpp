#include "io/root/file.hpp"

#include <TError.h>
#include <TKey.h>
#include <TObjString.h>
#include <TROOT.h>
#include <fmt/format.h>

#include <cstdlib>
#include <set>

#include "core/text.hpp"
#include "io/root_library.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {
namespace {

thread_local RootErrors* collector = nullptr;
ErrorHandlerFunc_t users_handler = nullptr;

/// conda's ROOT starts its interpreter with conda's compiler, which it finds only in an activated environment.
void stand_in_for_activation() {
#if defined(HITWEAVE_CONDA_PREFIX)
  const char* path = std::getenv("PATH");
  setenv("PATH", fmt::format("{}:{}/bin", path != nullptr ? path : "/usr/bin:/bin", HITWEAVE_CONDA_PREFIX).c_str(), 1);
  setenv("CONDA_BUILD_SYSROOT", HITWEAVE_CONDA_SYSROOT, 0);
#endif
}

void add_trees(TDirectory& directory, const std::string& prefix, int depth, std::set<std::string>& names) {
  constexpr int kDeepest = 4;
  for (const TObject* entry : *directory.GetListOfKeys()) {
    const std::string type = dynamic_cast<const TKey&>(*entry).GetClassName();
    if (type == "TTree" || type.starts_with("TNtuple")) names.insert(prefix + entry->GetName());
    if (!type.starts_with("TDirectory") || depth == kDeepest) continue;
    if (TDirectory* inner = directory.GetDirectory(entry->GetName()))
      add_trees(*inner, prefix + entry->GetName() + "/", depth + 1, names);
  }
}

}  // namespace

RootErrors::RootErrors() : outer_(collector) {
  [[maybe_unused]] static const bool is_ready = [] {
    stand_in_for_activation();
    ROOT::EnableThreadSafety();
    ROOT::GetROOT();
    users_handler = SetErrorHandler(handle);
    return true;
  }();
  collector = this;
}

RootErrors::~RootErrors() { collector = outer_; }

void RootErrors::handle(int level, bool abort, const char* location, const char* message) {
  if (collector == nullptr || abort) return users_handler(level, abort, location, message);
  if (level >= kError && collector->first_.empty()) collector->first_ = trimmed(message);
}

std::unique_ptr<TFile> open_root_file(const Path& path) {
  const RootErrors errors;
  const TDirectory::TContext keep_current;
  auto file = std::make_unique<TFile>(std::filesystem::absolute(path).c_str(), "READ");
  if (file->IsZombie() || file->TestBit(TFile::kRecovered)) {
    throw InputError(fmt::format("{} is a truncated or corrupt ROOT file: {}", path.string(),
                                 errors.first().empty() ? "it was not closed" : errors.first()));
  }
  return file;
}

std::vector<std::string> trees_in(TDirectory& directory) {
  std::set<std::string> names;
  add_trees(directory, "", 0, names);
  return {names.begin(), names.end()};
}

TTree* pandaroot_tree(TFile& file) {
  auto* tree = file.Get<TTree>("pndsim");
  return tree != nullptr ? tree : file.Get<TTree>("cbmsim");
}

bool has_collection(TTree& tree, const std::string& name) {
  for (const TObject* branch : *tree.GetListOfBranches()) {
    if (std::string_view(branch->GetName()).starts_with(name + ".")) return true;
  }
  return tree.GetBranch(name.c_str()) != nullptr;
}

bool root_library::has_pandaroot_branch(const Path& path, const std::string& branch) {
  const RootErrors quiet;
  const std::unique_ptr<TFile> file = open_root_file(path);
  TTree* tree = pandaroot_tree(*file);
  return tree != nullptr && has_collection(*tree, branch);
}

std::vector<std::string> root_library::tables(const Path& path) {
  const RootErrors quiet;
  std::vector<std::string> names = trees_in(*open_root_file(path));
  if (names.empty()) throw InputError(path.string() + " holds no TTree; RNTuples need the Python package");
  return names;
}

std::string root_library::run_record(const Path& path) {
  const RootErrors quiet;
  const std::unique_ptr<TObjString> record(open_root_file(path)->Get<TObjString>(kRunRecordName));
  return record ? record->GetString().Data() : "";
}

}  // namespace hitweave::io
