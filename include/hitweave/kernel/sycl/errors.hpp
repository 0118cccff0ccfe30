#pragma once

#include <string>
#include <sycl/sycl.hpp>

#include "hitweave/error.hpp"
#include "hitweave/kernel/qualifier.hpp"

namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE {

/// Calls into SYCL, and turns its exceptions into the library's.
template <class Call>
auto guarded(const char* action, Call call) {
  try {
    return call();
  } catch (const sycl::exception& error) {
    throw Error(std::string("the SYCL device failed in ") + action + ": " + error.what());
  }
}

}  // namespace hitweave::inline HITWEAVE_TARGET_NAMESPACE
