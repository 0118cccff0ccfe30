#pragma once

#include <TTreeReader.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/columns.hpp"
#include "io/root/file.hpp"

namespace hitweave::io {

class BranchReader;

/// The columns of one table of a ROOT file, entry by entry. No class of the file's writer is needed.
class Tree {
 public:
  Tree(const Path& path, const std::string& table, std::span<const Schema> schemas);
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree();

  [[nodiscard]] Table shape() const { return shape_of(bindings_); }
  [[nodiscard]] std::int64_t entries() const { return entries_; }

  /// Whether it has arrays, and one `event` for each entry.
  [[nodiscard]] bool has_an_event_an_entry() const;

  [[nodiscard]] bool is_array(std::size_t column) const;

  /// Returns the number of rows of this entry.
  std::size_t load(std::int64_t entry);

  /// Writes `count` of the loaded entry's values of one column, from `first` on, to `row` and the rows after it.
  void copy(std::size_t column, std::size_t first, std::size_t count, Column& to, std::size_t row);

  [[nodiscard]] std::string where(std::int64_t entry) const;

 private:
  std::string origin_;
  std::unique_ptr<TFile> file_;
  std::unique_ptr<TTreeReader> reader_;
  std::vector<Binding> bindings_;
  std::vector<std::unique_ptr<BranchReader>> branches_;  // null for the entry's number
  std::int64_t entries_ = 0;
  std::int64_t loaded_ = 0;
};

}  // namespace hitweave::io
