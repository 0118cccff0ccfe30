#include "io/hdf5_handle.hpp"

#include <array>

#include "hitweave/error.hpp"

namespace hitweave::io {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

}  // namespace

Hdf5Lock::Hdf5Lock() : lock_(library_mutex()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Lock::~Hdf5Lock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

std::string hdf5_cause() {
  std::string cause;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
        return 0;
      },
      &cause);
  // HDF5 describes a failed system call at length, and only the system's own message helps the user.
  const std::string marker = "error message = '";
  if (const auto at = cause.find(marker); at != std::string::npos) {
    cause = cause.substr(at + marker.size(), cause.find('\'', at + marker.size()) - at - marker.size());
  }
  return cause.empty() ? "no cause given" : cause;
}

void throw_write_error(const std::string& file_name) { throw Error("cannot write " + file_name + ": " + hdf5_cause()); }

Handle::~Handle() {
  if (id_ < 0) return;
  const Hdf5Lock lock;
  H5Idec_ref(id_);
}

Handle hdf5_type(Type type) {
  const std::array types{H5T_NATIVE_INT8,   H5T_NATIVE_UINT8, H5T_NATIVE_INT16, H5T_NATIVE_UINT16, H5T_NATIVE_INT32,
                         H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE, H5T_C_S1};
  Handle copy(H5Tcopy(types.at(static_cast<std::size_t>(type))));
  if (type == Type::text) {
    H5Tset_size(copy, H5T_VARIABLE);
    H5Tset_cset(copy, H5T_CSET_UTF8);
  }
  return copy;
}

}  // namespace hitweave::io
