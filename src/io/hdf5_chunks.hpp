#pragma once

// Checksummed columns of numbers, a chunk at a time. HDF5's own checksum is slow, and runs under the one lock that
// the reader and the writer share. Here the library only moves the bytes.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5_handle.hpp"

namespace hitweave::io {

class ChunkWriter {
 public:
  /// The dataset is empty, has the native type and these chunks, and Fletcher-32 as its one filter.
  ChunkWriter(hid_t dataset, std::size_t value_bytes, std::size_t chunk_rows, std::string file_name);

  void append(const void* values, std::size_t rows);
  void finish();

 private:
  void write_chunk();

  std::string file_name_;
  hid_t dataset_;
  std::size_t value_bytes_, chunk_rows_;
  std::vector<std::byte> chunk_;
  hsize_t first_row_ = 0;
  std::size_t rows_held_ = 0;
};

class ChunkReader {
 public:
  /// Nothing unless the dataset is stored as `ChunkWriter` stores a column of this type.
  static std::optional<ChunkReader> open(hid_t dataset, Type type);

  /// False if anything is amiss. HDF5's own reading then names the fault.
  [[nodiscard]] bool read(hsize_t first_row, std::size_t rows, void* to);

 private:
  ChunkReader(hid_t dataset, std::size_t value_bytes, std::size_t chunk_rows);
  bool load_chunk(hsize_t first_row);

  hid_t dataset_;
  std::size_t value_bytes_, chunk_rows_;
  std::vector<std::byte> chunk_;
  std::optional<hsize_t> first_row_;
};

}  // namespace hitweave::io
