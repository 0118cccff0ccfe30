#include "io/package.hpp"

#include <fmt/format.h>

#include <atomic>

namespace hitweave::io {
namespace {

std::atomic<const Package*> lent = nullptr;

}  // namespace

void lend_package(const Package& package) { lent = &package; }
bool has_package() { return lent != nullptr; }

void refuse_without_package(const Path& file, std::string_view what) {
  throw InputError(fmt::format(
      "{} is {}. That needs hitweave's Python package: install it with pip, and use the command `hitweave` that comes "
      "with it",
      file.string(), what));
}

const Package& package_for(const Path& file, std::string_view what) {
  if (!has_package()) refuse_without_package(file, what);
  return *lent;
}

const Package& package_for(const Path& file, FileKind kind) {
  return package_for(file, kind == FileKind::hdf5 ? "HDF5 from pandas, or with a filter that this build lacks"
                                                  : fmt::format("in the {} format", name_of(kind)));
}

}  // namespace hitweave::io
