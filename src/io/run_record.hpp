#pragma once

// run.toml: how a result was made, and the types of its columns.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "hitweave/table.hpp"

namespace hitweave::io {

inline constexpr int kFormatVersion = 1;
inline constexpr const char* kRunRecordName = "run.toml";

/// Whether a TOML document is one. A format newer than this program's is an `InputError`.
bool is_run_record(std::string_view document, std::string_view origin);

/// The lines that every record starts with.
std::string record_header();

/// The record with a `[tables]` section for these tables, in place of any earlier one.
std::string with_tables(std::string_view record, const std::vector<Table>& shapes);

std::vector<std::string> recorded_tables(std::string_view record);
std::map<std::string, Type> column_types(std::string_view record, std::string_view table);

/// Its detector and its first input, or empty strings.
std::string recorded_detector(std::string_view record);
std::string recorded_input(std::string_view record);

/// The record's settings as a TOML document of their own.
std::string recorded_settings(std::string_view record);

}  // namespace hitweave::io
