#pragma once

// What a file's first bytes and its name say of its format.

#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace hitweave::io {

using Path = std::filesystem::path;

/// `other` is text, an experiment's own format, a folder or a pipe.
enum class FileKind : std::uint8_t { other, hdf5, root, parquet, arrow };

std::string_view name_of(FileKind kind);

/// By the file's first bytes, or else by its name.
FileKind kind_of(const Path& file);
FileKind kind_by_ending(const Path& path);

inline bool is_root(const Path& path) { return kind_of(path) == FileKind::root; }
inline bool is_hdf5(const Path& path) { return kind_of(path) == FileKind::hdf5; }

/// A file of these holds one table, so several tables are a folder of such files.
inline bool is_columnar(FileKind kind) { return kind == FileKind::parquet || kind == FileKind::arrow; }

/// Those that a table of a folder may have, in the order in which they are looked for.
inline constexpr std::array<std::string_view, 7> kTableEndings{".csv",     ".csv.gz", ".csv.xz", ".csv.zst",
                                                               ".parquet", ".arrow",  ".feather"};

/// The file's ending if it is one of those, in any letter case; or else an empty one.
std::string_view table_ending_of(const Path& file);

/// A folder that is named like a columnar file has tables with that ending. Empty for any other.
std::string columnar_ending_of(const Path& folder);

/// The file's name without its endings.
std::string table_name_of(const Path& file);

}  // namespace hitweave::io
