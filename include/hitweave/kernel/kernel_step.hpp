#pragma once

// From kernels to a step. A `Workspace` is the plain struct of pointers and numbers that the kernels get. Two functions
// in its namespace say the rest:
//
//   void lay_out(compute::Slice& slice, Workspace& work);      // names its tables and buffers
//   template <compute::Target kTarget>
//   void launch_kernels(compute::Queue& queue, const Workspace& work);  // in a file of hitweave_add_kernels

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "hitweave/kernel/device.hpp"
#include "hitweave/kernel/dispatch.hpp"
#include "hitweave/kernel/step.hpp"

namespace hitweave::compute {

/// Keeps copies of constant data on a device.
class Uploads {
 public:
  explicit Uploads(Device& device) : device_(&device) {}

  template <class T>
  const T* operator()(const T* values, std::size_t count) {
    return reinterpret_cast<const T*>(held_.emplace_back(device_->upload(values, count * sizeof(T))).get());
  }
  template <class T>
  const T* operator()(const std::vector<T>& values) {
    return (*this)(values.data(), values.size());
  }

  [[nodiscard]] Device& device() const { return *device_; }

 private:
  Device* device_;
  std::vector<DeviceMemory> held_;
};

template <class Workspace>
class KernelStep : public Step {
 public:
  /// `constants` is the workspace that each slice starts from, and `uploads` holds what it points to.
  KernelStep(const Workspace& constants, Uploads uploads, const Slicing& slicing)
      : constants_(constants), uploads_(std::move(uploads)), slicing_(slicing) {}

  void declare(Slice& slice) const override { static_cast<void>(workspace_for(slice)); }

  void enqueue(Queue& queue, Slice& slice) const override { launch(queue, workspace_for(slice)); }

  [[nodiscard]] Slicing slicing() const override { return slicing_; }

 protected:
  void launch(Queue& queue, const Workspace& work) const {
    BuiltTargets::dispatch(uploads_.device().target(), [&](auto target) { launch_kernels<target()>(queue, work); });
  }

  [[nodiscard]] Workspace workspace_for(Slice& slice) const {
    Workspace work = constants_;
    lay_out(slice, work);
    return work;
  }

 private:
  Workspace constants_;
  Uploads uploads_;
  Slicing slicing_;
};

/// The step for the device of `uploads`. `name` is for messages.
template <class Workspace>
std::unique_ptr<Step> kernel_step(const std::string& name, const Workspace& constants, Uploads uploads,
                                  const Slicing& slicing = {}) {
  const Device& device = uploads.device();
  if (device.info().backend == Backend::fpga) throw InputError("the fpga back end has no design for " + name);
  if (!BuiltTargets::contains(device.target()))
    throw Error("the kernels of " + name + " were not compiled for " + device.info().name);
  return std::make_unique<KernelStep<Workspace>>(constants, std::move(uploads), slicing);
}

}  // namespace hitweave::compute
