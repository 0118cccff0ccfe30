#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

#include "hitweave/table.hpp"

namespace hitweave::io {

/// Hold one during every use of HDF5, which is often built without locks of its own. It also keeps
/// the library from printing errors; `hdf5_cause` has them.
class Hdf5Lock {
 public:
  Hdf5Lock();
  Hdf5Lock(const Hdf5Lock&) = delete;
  Hdf5Lock& operator=(const Hdf5Lock&) = delete;
  ~Hdf5Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// The innermost cause of the last failure.
std::string hdf5_cause();

[[noreturn]] void throw_write_error(const std::string& file_name);

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// The type of a column's values in memory; text is UTF-8 of any length.
Handle hdf5_type(Type type);

}  // namespace hitweave::io
