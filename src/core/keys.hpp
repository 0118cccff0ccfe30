#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/schema.hpp"

namespace hitweave {

/// The rows that the tables under `events` have had in a stream so far, by the names of their count columns.
using RowCounts = std::map<std::string, std::int64_t, std::less<>>;

std::int64_t rows_in(const RowCounts& counts, std::string_view count_column);

/// Adds those of some rows of `events`.
void add_counts_of(const Table& events, std::size_t first, std::size_t last, std::span<const ResultSpec> specs,
                   RowCounts& counts);

/// A batch's result as files hold it: each table starts with the keys of the rows above it, which go into `memory`.
/// `event_keys` has a row for each event. A part of a stream numbers its rows in 64 bits, from `rows_before` on.
Tables with_keys(Tables result, const std::vector<ResultSpec>& specs, const Table& event_keys,
                 const RowCounts* rows_before = nullptr, const Memory& memory = nullptr);

/// The sum of a column of counts over some rows.
std::int64_t sum_of(const Column& counts, std::size_t first, std::size_t last);

/// Puts the rows of `more` under those of `tables`, which has the same columns or none.
void append_rows(Tables& tables, const Tables& more);

/// Joins the `events` rows of the parts of a stream, which may be none: counts add up, and so do status bits.
void sum_into_one_row(Table& events);

}  // namespace hitweave
