#pragma once

// Fields as tables, with the columns x_cm, y_cm, z_cm, bx_t, by_t and bz_t. A column `map` tells several grids apart,
// and a column `symmetry` has the number of each one's `Symmetry`.

#include "hitweave/table.hpp"
#include "physics/field.hpp"

namespace hitweave::physics {

/// The rows may be in any order, but must fill each grid.
Field field_from(const Table& table);

/// With the mirror images written out.
Table table_of(const Field& field);

}  // namespace hitweave::physics
