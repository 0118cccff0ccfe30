#pragma once

// Between NumPy's arrays and the library's tables.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <memory>
#include <string>

#include "detectors/detector.hpp"
#include "io/columns.hpp"

namespace hitweave::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Arrays = std::vector<std::pair<std::string, Array>>;

std::vector<io::FileColumn> columns_of(const Arrays& arrays);

/// Whether the array has the binding's type and unit already.
bool fits_as_it_is(const io::Binding& binding, const Array& array);

/// Fills the column by the rules for files. Needs no GIL.
void convert(const io::Binding& binding, const Array& array, Column& column, int threads = 1);

/// The schema's columns, or all of them for an empty schema.
Table table_from(const std::string& name, const Arrays& arrays, const Schema& schema);

/// A dict of dicts of arrays, which share the tables' memory and keep it alive.
nb::dict to_python(const std::shared_ptr<Tables>& tables);
nb::dict to_python(Tables tables);

}  // namespace hitweave::python
