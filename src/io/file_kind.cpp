#include "io/file_kind.hpp"

#include <fstream>

#include "core/text.hpp"

namespace hitweave::io {

std::string_view name_of(FileKind kind) {
  constexpr std::array<std::string_view, 5> kNames{"text", "HDF5", "ROOT", "Parquet", "Arrow"};
  return kNames.at(static_cast<std::size_t>(kind));
}

FileKind kind_by_ending(const Path& path) {
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".h5" || ending == ".hdf5") return FileKind::hdf5;
  if (ending == ".parquet" || ending == ".pq" || ending == ".parq") return FileKind::parquet;
  return ending == ".arrow" || ending == ".feather" || ending == ".ipc" ? FileKind::arrow : FileKind::other;
}

FileKind kind_of(const Path& file) {
  std::error_code unreadable;  // opening the file then gives the reason
  if (!std::filesystem::is_regular_file(file, unreadable)) return FileKind::other;
  std::string start(6, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  if (start.starts_with("\x89HDF")) return FileKind::hdf5;
  if (start.starts_with(std::string_view("root\0", 5))) return FileKind::root;
  if (start.starts_with("PAR1\x15")) return FileKind::parquet;
  return start == "ARROW1" || file.extension() == ".arrows" ? FileKind::arrow : kind_by_ending(file);
}

std::string_view table_ending_of(const Path& file) {
  const std::string name = lower_case(file.filename().string());
  for (const std::string_view ending : kTableEndings) {
    if (name.ends_with(ending)) return ending;
  }
  return {};
}

std::string columnar_ending_of(const Path& folder) {
  const Path name = folder.has_filename() ? folder : folder.parent_path();
  const FileKind kind = kind_by_ending(name);
  if (kind == FileKind::arrow) return table_ending_of(name) == ".feather" ? ".feather" : ".arrow";
  return kind == FileKind::parquet ? ".parquet" : "";
}

std::string table_name_of(const Path& file) {
  const Path packing = file.extension();
  return (packing == ".gz" || packing == ".xz" || packing == ".zst" ? file.stem() : file).stem().string();
}

}  // namespace hitweave::io
