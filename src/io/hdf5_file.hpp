#pragma once

#include <string>
#include <vector>

#include "hitweave/error.hpp"
#include "io/file_kind.hpp"
#include "io/hdf5_handle.hpp"

namespace hitweave::io {

/// A file that is read: where its tables are, and errors that name it. Links to other files are not followed.
class Hdf5File {
 public:
  explicit Hdf5File(const Path& path);

  template <class Status>
  Status checked(Status status) const {
    if (status < 0) throw InputError("cannot read " + name_ + " as HDF5: " + hdf5_cause());
    return status;
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Handle open(hid_t parent, const std::string& name) const;
  [[nodiscard]] Handle root() const { return open(file_, "/"); }

  /// In the order of their making, if the file remembers it.
  [[nodiscard]] std::vector<std::string> children(hid_t group) const;

  [[nodiscard]] static bool holds_records(hid_t object);
  [[nodiscard]] bool is_from_pandas(const std::string& path) const;

  /// The last parts of the tables' paths, or whole paths where those would be ambiguous.
  [[nodiscard]] std::vector<std::string> table_names() const;

  /// The path of the table that this name means: the one with that path; or the top level, if it has columns; or the
  /// one with that name; or the only one.
  [[nodiscard]] std::string find_table(const std::string& table) const;

 private:
  [[nodiscard]] bool has_columns(const std::string& group) const;
  [[nodiscard]] std::vector<std::string> table_paths() const;

  std::string name_;
  Handle file_;
};

}  // namespace hitweave::io
