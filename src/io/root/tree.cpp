// The columns of one table of a ROOT file, entry by entry. No class of the file's writer is needed.

#include <TBranchElement.h>
#include <TClass.h>
#include <TLeaf.h>
#include <TROOT.h>
#include <TTreeReader.h>
#include <TTreeReaderArray.h>
#include <TTreeReaderValue.h>
#include <TVirtualCollectionProxy.h>
#include <TVirtualStreamerInfo.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "core/text.hpp"
#include "hitweave/error.hpp"
#include "io/root/file.hpp"
#include "io/root_library.hpp"

namespace hitweave::io {
namespace {

class BranchReader {
 public:
  explicit BranchReader(bool has_arrays) : is_array(has_arrays) {}
  virtual ~BranchReader() = default;

  /// Of the entry that the tree is at; nothing if ROOT cannot read it.
  virtual std::optional<std::size_t> size(std::int64_t entry) = 0;

  /// False if a value does not fit the column.
  virtual bool copy(const Binding& binding, std::size_t first, std::size_t count, Column& to, std::size_t row) = 0;

  const bool is_array;
};

template <class T, bool kIsArray>
class TypedBranch : public BranchReader {
 public:
  TypedBranch(TTreeReader& reader, TBranch& branch, const std::string& name)
      : BranchReader(kIsArray), branch_(branch), values_(reader, name.c_str()) {}

  std::optional<std::size_t> size(std::int64_t entry) override {
    // TTreeReaderArray itself would crash on a corrupt basket.
    if (values_.GetSetupStatus() < 0 || branch_.GetEntry(entry) < 0) return std::nullopt;
    if constexpr (kIsArray) {
      const std::size_t count = values_.GetSize();
      return values_.GetReadStatus() == decltype(values_)::kReadError ? std::nullopt : std::optional(count);
    } else {
      return values_.Get() != nullptr ? std::optional<std::size_t>(1) : std::nullopt;
    }
  }

  bool copy(const Binding& binding, std::size_t first, std::size_t count, Column& to, std::size_t row) override {
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (std::is_same_v<T, std::string>) {
        if (to.type() != Type::text) return false;
        to.values<std::string>()[row + i] = *values_;
      } else if constexpr (kIsArray) {
        if (!store_number(binding, to, row + i, +values_[first + i])) return false;
      } else {
        if (!store_number(binding, to, row + i, +*values_)) return false;
      }
    }
    return true;
  }

 private:
  TBranch& branch_;
  std::conditional_t<kIsArray, TTreeReaderArray<T>, TTreeReaderValue<T>> values_;
};

/// Text as uproot writes it.
class Letters : public BranchReader {
 public:
  explicit Letters(TBranch& branch) : BranchReader(false), branch_(branch) {}

  std::optional<std::size_t> size(std::int64_t entry) override {
    return branch_.GetEntry(entry) < 0 ? std::nullopt : std::optional<std::size_t>(1);
  }

  bool copy(const Binding& /*binding*/, std::size_t /*first*/, std::size_t count, Column& to,
            std::size_t row) override {
    if (to.type() != Type::text) return false;
    const auto& leaf = dynamic_cast<const TLeaf&>(*branch_.GetListOfLeaves()->First());
    std::ranges::fill(to.values<std::string>().subspan(row, count), static_cast<const char*>(leaf.GetValuePointer()));
    return true;
  }

 private:
  TBranch& branch_;
};

/// One member of the objects in a split collection. TTreeReaderArray would build the whole objects, which is slow, and
/// crashes if two files have different versions of a class that it does not know.
template <class T>
class SplitMember : public BranchReader {
 public:
  explicit SplitMember(TBranchElement& branch)
      : BranchReader(true), branch_(branch), collection_(*branch.GetBranchCount()) {
    constexpr int kMostObjects = 1 << 26;
    room_ = std::clamp(collection_.GetMaximum(), 1, kMostObjects);
    values_.reset(new T[room_]);
    collection_.SetMakeClass(true);
    branch_.SetMakeClass(true);
  }

  std::optional<std::size_t> size(std::int64_t entry) override {
    collection_.SetAddress(&count_);
    branch_.SetAddress(values_.get());
    if (collection_.TBranch::GetEntry(entry) < 0 || count_ < 0 || count_ > room_ || branch_.GetEntry(entry) < 0)
      return std::nullopt;
    return count_;
  }

  bool copy(const Binding& binding, std::size_t first, std::size_t count, Column& to, std::size_t row) override {
    for (std::size_t i = 0; i < count; ++i) {
      if (!store_number(binding, to, row + i, +values_[first + i])) return false;
    }
    return true;
  }

 private:
  TBranchElement &branch_, &collection_;
  Int_t count_ = 0;
  int room_;
  std::unique_ptr<T[]> values_;
};

/// Calls `visit(type_identity<T>, Type)` with what ROOT reads the data as, and the column type that holds it.
template <class Visit>
void visit_data_type(EDataType type, Visit visit) {
  const auto one = [&]<class T>(EDataType own, T /*example*/, Type column) {
    if (type == own) visit(std::type_identity<T>{}, column);
  };
  one(kBool_t, bool{}, Type::uint8);
  one(kChar_t, Char_t{}, Type::int8);
  one(kUChar_t, UChar_t{}, Type::uint8);
  one(kShort_t, Short_t{}, Type::int16);
  one(kUShort_t, UShort_t{}, Type::uint16);
  one(kInt_t, Int_t{}, Type::int32);
  one(kUInt_t, UInt_t{}, Type::uint32);
  one(kLong_t, Long_t{}, Type::int64);
  one(kULong_t, ULong_t{}, Type::int64);
  one(kLong64_t, Long64_t{}, Type::int64);
  one(kULong64_t, ULong64_t{}, Type::int64);
  one(kFloat_t, Float_t{}, Type::float32);
  one(kFloat16_t, Float_t{}, Type::float32);
  one(kDouble_t, Double_t{}, Type::float64);
  one(kDouble32_t, Double_t{}, Type::float64);
}

struct Leaf {
  TBranch* branch;
  std::string path;  // for TTreeReader
  EDataType data = kOther_t;
  Type type = Type::text;
  bool is_array = false;
  TBranchElement* split_member = nullptr;
};

/// Nothing for an object, or for arrays within arrays.
std::optional<Leaf> describe(TLeaf& leaf) {
  TBranch& branch = *leaf.GetBranch();
  if (branch.GetListOfBranches()->GetEntries() > 0) return std::nullopt;
  Leaf found{&branch, branch.GetFullName().Data()};
  if (leaf.InheritsFrom("TLeafC")) return branch.GetNleaves() == 1 ? std::optional(found) : std::nullopt;
  found.is_array = leaf.GetLeafCount() != nullptr || leaf.GetLenStatic() > 1;
  if (auto* member = dynamic_cast<TBranchElement*>(&branch); member != nullptr && member->GetBranchCount() != nullptr) {
    if (member->GetType() == TBranchElement::kClonesMemberNode || member->GetType() == TBranchElement::kSTLMemberNode) {
      if (member->GetStreamerType() >= TVirtualStreamerInfo::kOffsetL) return std::nullopt;
      found.split_member = member;
    }
  }
  TClass* type = nullptr;
  if (branch.GetNleaves() > 1) {
    found.path += std::string(".") + leaf.GetName();
    const TDataType* own = gROOT->GetType(leaf.GetTypeName());
    found.data = own != nullptr ? static_cast<EDataType>(own->GetType()) : kOther_t;
  } else if (branch.GetExpectedType(type, found.data) != 0) {
    return std::nullopt;
  }
  if (type != nullptr) {
    if (found.is_array) return std::nullopt;
    if (std::string_view(type->GetName()) == "string") return found;
    const TVirtualCollectionProxy* items = type->GetCollectionProxy();
    if (items == nullptr || items->GetValueClass() != nullptr) return std::nullopt;
    found.data = items->GetType();
    found.is_array = true;
  }
  visit_data_type(found.data, [&](auto /*read_as*/, Type column) { found.type = column; });
  return found.type == Type::text ? std::nullopt : std::optional(found);
}

std::unique_ptr<BranchReader> open_leaf(TTreeReader& reader, const Leaf& leaf) {
  if (leaf.type == Type::text && !leaf.branch->InheritsFrom("TBranchElement"))
    return std::make_unique<Letters>(*leaf.branch);
  if (leaf.type == Type::text)
    return std::make_unique<TypedBranch<std::string, false>>(reader, *leaf.branch, leaf.path);
  std::unique_ptr<BranchReader> opened;
  visit_data_type(leaf.data, [&]<class T>(std::type_identity<T> /*read_as*/, Type /*column*/) {
    if (leaf.split_member != nullptr) {
      opened = std::make_unique<SplitMember<T>>(*leaf.split_member);
    } else if (leaf.is_array) {
      opened = std::make_unique<TypedBranch<T, true>>(reader, *leaf.branch, leaf.path);
    } else {
      opened = std::make_unique<TypedBranch<T, false>>(reader, *leaf.branch, leaf.path);
    }
  });
  return opened;
}

/// The tree, and the prefix of the table's leaves in it.
std::pair<TTree*, std::string> find_table(TFile& file, const std::string& table, const std::string& origin) {
  const std::vector<std::string> trees = trees_in(file);
  const bool is_named = std::ranges::count(trees, table) > 0;
  if (TTree* own = is_named ? nullptr : pandaroot_tree(file)) {
    if (has_collection(*own, table)) return {own, table + "."};
  }
  if (!is_named && trees.size() != 1) {
    throw InputError(fmt::format("{} has no TTree {}; its TTrees are {}. RNTuples need the Python package", origin,
                                 shown(table), listed(trees, shown)));
  }
  auto* tree = file.Get<TTree>((is_named ? table : trees.front()).c_str());
  if (tree == nullptr) throw InputError(origin + " is corrupt: its tree cannot be read");
  return {tree, ""};
}

class Tree : public Entries {
 public:
  Tree(const Path& path, const std::string& table, std::span<const Schema> schemas);

  [[nodiscard]] Table shape() const override { return shape_of(bindings_); }
  [[nodiscard]] std::int64_t entries() const override { return entries_; }
  [[nodiscard]] bool is_array(std::size_t column) const override {
    return branches_[column] && branches_[column]->is_array;
  }
  std::size_t load(std::int64_t entry) override;
  void copy(std::size_t column, std::size_t first, std::size_t count, Column& to, std::size_t row) override;
  [[nodiscard]] std::string where(std::int64_t entry) const override {
    return fmt::format("{}, entry {}", origin_, entry);
  }

 private:
  std::string origin_;
  std::unique_ptr<TFile> file_;
  std::unique_ptr<TTreeReader> reader_;
  std::vector<Binding> bindings_;
  std::vector<std::unique_ptr<BranchReader>> branches_;  // null for the entry's number
  std::int64_t entries_ = 0;
  std::int64_t loaded_ = 0;
};

Tree::Tree(const Path& path, const std::string& table, std::span<const Schema> schemas)
    : origin_(path.string()), file_(open_root_file(path)) {
  const RootErrors quiet;
  const auto [tree, prefix] = find_table(*file_, table, origin_);
  entries_ = tree->GetEntries();
  std::vector<Leaf> leaves;
  std::vector<FileColumn> columns;
  for (TObject* entry : *tree->GetListOfLeaves()) {
    const std::optional<Leaf> leaf = describe(dynamic_cast<TLeaf&>(*entry));
    if (!leaf || !leaf->path.starts_with(prefix)) continue;
    leaves.push_back(*leaf);
    columns.push_back({leaf->path.substr(leaf->path.rfind('.') + 1), leaf->type});
  }
  bindings_ = bind_entry_columns(columns, std::ranges::any_of(leaves, &Leaf::is_array), schemas, origin_);
  reader_ = std::make_unique<TTreeReader>(tree);
  for (const Binding& binding : bindings_)
    branches_.push_back(binding.source < leaves.size() ? open_leaf(*reader_, leaves[binding.source]) : nullptr);
}

std::size_t Tree::load(std::int64_t entry) {
  const RootErrors errors;
  const auto fail = [&] { return InputError(fmt::format("{} cannot be read: {}", where(entry), errors.first())); };
  if (reader_->SetEntry(entry) != TTreeReader::kEntryValid) throw fail();
  loaded_ = entry;
  std::optional<std::size_t> rows;
  for (std::size_t i = 0; i < branches_.size(); ++i) {
    if (!branches_[i]) continue;
    const std::optional<std::size_t> own = branches_[i]->size(entry);
    if (!own || !errors.first().empty()) throw fail();
    if (!branches_[i]->is_array) continue;
    if (rows && rows != own) {
      throw InputError(fmt::format("{}: {} has {} values, but another array has {}", where(entry),
                                   bindings_[i].spec.name, *own, *rows));
    }
    rows = own;
  }
  return rows.value_or(1);
}

void Tree::copy(std::size_t column, std::size_t first, std::size_t count, Column& to, std::size_t row) {
  const RootErrors errors;
  const Binding& binding = bindings_[column];
  if (!branches_[column]) {
    for (std::size_t i = 0; i < count; ++i) store_number(binding, to, row + i, loaded_);
  } else if (!branches_[column]->copy(binding, first, count, to, row)) {
    const char* cause = why_unfit(binding, binding.exact_below < 0x1p53 ? binding.exact_below : 0);
    throw InputError(fmt::format("{}: {} has a value {}", where(loaded_), binding.spec.name, cause));
  }
  if (!errors.first().empty()) throw InputError(fmt::format("{} cannot be read: {}", where(loaded_), errors.first()));
}

}  // namespace

std::unique_ptr<Entries> root_library::open_tree(const Path& path, const std::string& table,
                                                 std::span<const Schema> schemas) {
  return std::make_unique<Tree>(path, table, schemas);
}

}  // namespace hitweave::io
