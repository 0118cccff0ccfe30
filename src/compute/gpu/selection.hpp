#pragma once

#include "hitweave/kernel/gpu/runtime.hpp"

#if defined(HITWEAVE_TARGET_CUDA)
#include <cuda.h>
#include <dlfcn.h>
#endif

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// Makes a GPU the thread's current one, and gives the caller's back at the end of the scope.
class Selection {
 public:
  explicit Selection(int index) : callers_(current()), status_(HITWEAVE_GPU(SetDevice)(index)) {}
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;
  ~Selection() { restore(callers_); }

  [[nodiscard]] HITWEAVE_GPU(Error_t) status() const { return status_; }

 private:
#if defined(HITWEAVE_TARGET_HIP)
  using Current = int;
  static Current current() {
    int index = 0;
    static_cast<void>(hipGetDevice(&index));
    return index;
  }
  static void restore(Current index) { static_cast<void>(hipSetDevice(index)); }
#else
  // The driver's context is what the caller's runtime and ours share. Going back with cudaSetDevice would also open a
  // context on card 0 for a caller that had none. The driver is loaded here, so that the library loads without one.
  using Current = CUcontext;
  template <class Function>
  static Function* from_driver(const char* name) {
    return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
  }
  static Current current() {
    static auto* const get = from_driver<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    CUcontext context = nullptr;
    get(&context);
    return context;
  }
  static void restore(Current context) {
    static auto* const set = from_driver<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    set(context);
  }
#endif

  Current callers_;
  HITWEAVE_GPU(Error_t) status_;
};

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
