#include "io/hdf5_chunks.hpp"

#include <random>

#include "support/files.hpp"

namespace hitweave::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using io::Handle;

/// Random bytes, and those that bring Fletcher's sums to their ends.
std::vector<Bytes> hard_values(std::size_t count) {
  std::vector<Bytes> kinds{Bytes(count), Bytes(count, 0), Bytes(count, 0xFF)};
  std::mt19937 random(1);
  for (std::uint8_t& value : kinds.front()) value = static_cast<std::uint8_t>(random());
  return kinds;
}

Handle make_column(const Path& path, hsize_t chunk, hsize_t rows) {
  const Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_chunk(layout, 1, &chunk);
  H5Pset_fletcher32(layout);
  const hsize_t unlimited = H5S_UNLIMITED;
  return Handle(H5Dcreate2(file, "column", H5T_NATIVE_UINT8, Handle(H5Screate_simple(1, &rows, &unlimited)),
                           H5P_DEFAULT, layout, H5P_DEFAULT));
}

Handle open_column(const Path& path) {
  return Handle(H5Dopen2(Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)), "column", H5P_DEFAULT));
}

constexpr std::array<std::size_t, 5> kChunks{1, 31, 512, 8193, 70001};

TEST(Hdf5Chunks, TheLibraryAcceptsOurs) {
  const Scratch scratch;
  for (const std::size_t chunk : kChunks) {
    for (const Bytes& values : hard_values(5 * chunk / 2)) {
      {
        const Handle column = make_column(scratch / "file.h5", chunk, 0);
        io::ChunkWriter writer(column, 1, chunk, "file.h5");
        writer.append(values.data(), 1);
        writer.append(values.data() + 1, values.size() - 1);
        writer.finish();
      }
      Bytes read(values.size());
      ASSERT_GE(H5Dread(open_column(scratch / "file.h5"), H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, read.data()),
                0);
      EXPECT_EQ(read, values) << chunk;
    }
  }
}

TEST(Hdf5Chunks, WeAcceptTheLibrarys) {
  const Scratch scratch;
  for (const std::size_t chunk : kChunks) {
    for (const Bytes& values : hard_values(5 * chunk / 2)) {
      H5Dwrite(make_column(scratch / "file.h5", chunk, values.size()), H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT,
               values.data());
      const Handle column = open_column(scratch / "file.h5");
      EXPECT_FALSE(io::ChunkReader::open(column, Type::int8));
      auto reader = io::ChunkReader::open(column, Type::uint8);
      Bytes read(values.size());
      ASSERT_TRUE(reader && reader->read(0, 1, read.data()) && reader->read(1, read.size() - 1, read.data() + 1));
      EXPECT_EQ(read, values) << chunk;
    }
  }
}

}  // namespace
}  // namespace hitweave::test
