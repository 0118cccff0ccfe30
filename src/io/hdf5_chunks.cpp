#include "io/hdf5_chunks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

namespace hitweave::io {
namespace {

using Checksum = std::array<std::byte, 4>;

/// Fletcher-32 as HDF5 stores it: the sum of the big-endian 16-bit words, and the sum of its running values.
Checksum checksum_of(std::span<const std::byte> bytes) {
  static_assert(std::endian::native == std::endian::little);
  using Quad [[gnu::vector_size(16)]] = std::uint32_t;
  constexpr std::size_t kLanes = 8;        // the even words of a step, and the odd ones
  constexpr std::size_t kMostSteps = 256;  // before a lane could overflow
  constexpr std::size_t kStepBytes = kLanes * sizeof(std::uint16_t);
  const auto folded = [](std::uint64_t sum) { return sum == 0 ? 0 : (sum - 1) % 0xFFFF + 1; };
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  while (bytes.size() >= kStepBytes) {
    const std::size_t steps = std::min(bytes.size() / kStepBytes, kMostSteps);
    Quad sums[2]{};
    Quad sums_of_sums[2]{};
    for (std::size_t step = 0; step < steps; ++step) {
      Quad pairs;
      std::memcpy(&pairs, bytes.data() + step * kStepBytes, kStepBytes);
      sums_of_sums[0] += sums[0] += pairs & 0xFFFF;
      sums_of_sums[1] += sums[1] += pairs >> 16;
    }
    sum_of_sums += steps * kLanes * sum;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const std::uint64_t own = sums[lane % 2][lane / 2];
      sum += own;
      sum_of_sums += kLanes * sums_of_sums[lane % 2][lane / 2] - lane * own;
    }
    sum = folded(sum);
    sum_of_sums = folded(sum_of_sums);
    bytes = bytes.subspan(steps * kStepBytes);
  }
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    std::uint16_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min<std::size_t>(2, bytes.size() - at));
    sum = folded(sum + word);
    sum_of_sums = folded(sum_of_sums + sum);
  }
  // The words were read with their bytes swapped, which modulo 65,535 only swaps those of the sums.
  return {std::byte(sum >> 8), std::byte(sum & 0xFF), std::byte(sum_of_sums >> 8), std::byte(sum_of_sums & 0xFF)};
}

std::span<std::byte> values_in(std::vector<std::byte>& chunk) {
  return {chunk.data(), chunk.size() - sizeof(Checksum)};
}

}  // namespace

ChunkWriter::ChunkWriter(hid_t dataset, std::size_t value_bytes, std::size_t chunk_rows, std::string file_name)
    : file_name_(std::move(file_name)),
      dataset_(dataset),
      value_bytes_(value_bytes),
      chunk_rows_(chunk_rows),
      chunk_(chunk_rows * value_bytes + sizeof(Checksum)) {}

void ChunkWriter::append(const void* values, std::size_t rows) {
  for (std::size_t done = 0; done < rows;) {
    const std::size_t count = std::min(rows - done, chunk_rows_ - rows_held_);
    std::memcpy(chunk_.data() + rows_held_ * value_bytes_, static_cast<const std::byte*>(values) + done * value_bytes_,
                count * value_bytes_);
    done += count;
    rows_held_ += count;
    if (rows_held_ == chunk_rows_) write_chunk();
  }
}

void ChunkWriter::finish() {
  if (rows_held_ > 0) write_chunk();
}

void ChunkWriter::write_chunk() {
  const std::span<std::byte> values = values_in(chunk_);
  std::ranges::fill(values.subspan(rows_held_ * value_bytes_), std::byte{0});
  std::ranges::copy(checksum_of(values), chunk_.end() - sizeof(Checksum));
  const hsize_t first = first_row_;
  first_row_ += std::exchange(rows_held_, 0);
  const Hdf5Lock lock;
  if (H5Dset_extent(dataset_, &first_row_) < 0 ||
      H5Dwrite_chunk(dataset_, H5P_DEFAULT, 0, &first, chunk_.size(), chunk_.data()) < 0)
    throw_write_error(file_name_);
}

ChunkReader::ChunkReader(hid_t dataset, std::size_t value_bytes, std::size_t chunk_rows)
    : dataset_(dataset),
      value_bytes_(value_bytes),
      chunk_rows_(chunk_rows),
      chunk_(chunk_rows * value_bytes + sizeof(Checksum)) {}

std::optional<ChunkReader> ChunkReader::open(hid_t dataset, Type type) {
  constexpr hsize_t kMostRows = 1 << 20;
  const Hdf5Lock lock;
  const Handle layout(H5Dget_create_plist(dataset));
  hsize_t rows = 0;
  const bool is_alike =
      type != Type::text && H5Tequal(Handle(H5Dget_type(dataset)), hdf5_type(type)) > 0 &&
      H5Pget_layout(layout) == H5D_CHUNKED && H5Pget_chunk(layout, 1, &rows) == 1 && rows > 0 && rows <= kMostRows &&
      H5Pget_nfilters(layout) == 1 &&
      H5Pget_filter2(layout, 0, nullptr, nullptr, nullptr, 0, nullptr, nullptr) == H5Z_FILTER_FLETCHER32;
  if (!is_alike) return std::nullopt;
  return ChunkReader(dataset, size_of(type), rows);
}

bool ChunkReader::load_chunk(hsize_t first_row) {
  first_row_.reset();
  {
    const Hdf5Lock lock;
    hsize_t stored = 0;
    if (H5Dget_chunk_storage_size(dataset_, &first_row, &stored) < 0 || stored != chunk_.size()) return false;
    std::uint32_t skipped_filters = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = chunk_.size();
    const herr_t status = H5Dread_chunk2(dataset_, H5P_DEFAULT, &first_row, &skipped_filters, chunk_.data(), &room);
#else
    const herr_t status = H5Dread_chunk(dataset_, H5P_DEFAULT, &first_row, &skipped_filters, chunk_.data());
#endif
    if (status < 0 || skipped_filters != 0) return false;
  }
  if (!std::ranges::equal(checksum_of(values_in(chunk_)), std::span(chunk_).last(sizeof(Checksum)))) return false;
  first_row_ = first_row;
  return true;
}

bool ChunkReader::read(hsize_t first_row, std::size_t rows, void* to) {
  for (std::size_t done = 0; done < rows;) {
    const std::size_t within = (first_row + done) % chunk_rows_;
    const hsize_t start = first_row + done - within;
    if (first_row_ != start && !load_chunk(start)) return false;
    const std::size_t count = std::min(rows - done, chunk_rows_ - within);
    std::memcpy(static_cast<std::byte*>(to) + done * value_bytes_, chunk_.data() + within * value_bytes_,
                count * value_bytes_);
    done += count;
  }
  return true;
}

}  // namespace hitweave::io
