#pragma once

#include "arrays.hpp"

namespace hitweave::python {

/// The forms that a detector's hits may have, with or without the column `event`.
std::vector<Schema> input_forms(const Detector& detector, bool with_event);

void bind_engine(nb::module_& module);

}  // namespace hitweave::python
