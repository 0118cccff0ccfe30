#pragma once

#include "arrays.hpp"

namespace hitweave::python {

/// Reading, writing and merging.
void bind_files(nb::module_& module);

}  // namespace hitweave::python
