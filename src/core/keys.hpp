#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/schema.hpp"

namespace hitweave {

/// A batch's result as files hold it: each table starts with the keys of the rows above it, which go into `memory`.
/// `event_keys` has a row for each event. A part of a stream numbers its rows in 64 bits, from `rows_before` on.
Tables with_keys(Tables result, const std::vector<ResultSpec>& specs, const Table& event_keys,
                 std::optional<std::int64_t> rows_before = {}, const Memory& memory = nullptr);

/// The sum of a column of counts over some rows.
std::int64_t sum_of(const Column& counts, std::size_t first, std::size_t last);

/// Puts the rows of `more` under those of `tables`, which has the same columns or none.
void append_rows(Tables& tables, const Tables& more);

/// Joins the `events` rows of the parts of a stream, which may be none: counts add up, and so do status bits.
void sum_into_one_row(Table& events);

}  // namespace hitweave
