#pragma once

// Between DLPack's arrays in device memory and the library's tables there.

#include "arrays.hpp"
#include "flow/pipeline.hpp"

namespace hitweave::python {

using DeviceArray = nb::ndarray<nb::ro, nb::ndim<1>>;
using DeviceArrays = std::vector<std::pair<std::string, DeviceArray>>;

/// A result that is, or will be, on the device. It keeps its hits alive.
class DeviceResult {
 public:
  /// Queues the work on `queue`, which is the address of a CUDA or HIP stream.
  DeviceResult(flow::Pipeline& pipeline, DeviceArray offsets, DeviceArrays hits, std::uintptr_t queue);

  /// Waits, and gives each table's rows and columns, the health, and its counts.
  nb::tuple finish() const;

  /// The first `rows` values as a DLPack capsule, which keeps the result's memory alive.
  nb::ndarray<> column(const std::string& table, const std::string& name, std::size_t rows) const;

 private:
  DeviceArray offsets_;
  DeviceArrays hits_;
  DeviceTables tables_;
};

void bind_device_arrays(nb::module_& module);

}  // namespace hitweave::python
