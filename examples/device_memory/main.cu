// A plain CUDA program that lends hitweave its stream. One kernel makes VELO pixels, hitweave clusters them, and
// another kernel reads the clusters. The host waits once, at the very end.

#include <cuda_runtime.h>

#include <array>
#include <cstdio>
#include <hitweave/device_tables.hpp>
#include <hitweave/velo.hpp>

constexpr int kEvents = 1000;
constexpr int kPixelsPerEvent = 6;
constexpr int kPixels = kEvents * kPixelsPerEvent;

/// Stands in for the experiment's decoding: each event has two clusters, of four pixels and of two.
__global__ void light_pixels(std::uint32_t* offsets, int* sensor, int* col, int* row) {
  const int event = blockIdx.x;
  const int own = threadIdx.x;
  const int pixel = event * kPixelsPerEvent + own;
  sensor[pixel] = event % 208;
  col[pixel] = own < 4 ? 100 + own : 500 + own;
  row[pixel] = 7;
  if (own == 0) offsets[event + 1] = (event + 1) * kPixelsPerEvent;
  if (pixel == 0) offsets[0] = 0;
}

/// The number of clusters is read on the device, so the launch covers all that there could be.
__global__ void count_large(const int* n_clusters, const int* size, int* n_large) {
  const int cluster = blockIdx.x * blockDim.x + threadIdx.x;
  if (cluster < *n_clusters && size[cluster] > 2) atomicAdd(n_large, 1);
}

void require(cudaError_t status) {
  if (status != cudaSuccess) throw hitweave::Error(cudaGetErrorString(status));
}

template <class T>
std::span<T> on_device(std::size_t count) {
  T* values = nullptr;
  require(cudaMalloc(&values, count * sizeof(T)));
  return {values, count};
}

int main() try {
  hitweave::velo::Reconstructor reconstructor(hitweave::velo::default_conditions(),
                                              {.backend = hitweave::Backend::cuda});
  cudaStream_t stream = nullptr;
  require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const auto offsets = on_device<std::uint32_t>(kEvents + 1);
  const auto sensor = on_device<int>(kPixels);
  const auto col = on_device<int>(kPixels);
  const auto row = on_device<int>(kPixels);
  const auto n_large = on_device<int>(1);
  require(cudaMemsetAsync(n_large.data(), 0, sizeof(int), stream));

  light_pixels<<<kEvents, kPixelsPerEvent, 0, stream>>>(offsets.data(), sensor.data(), col.data(), row.data());

  using Values = std::span<const int>;
  const std::array<hitweave::ColumnView, 3> columns{
      {{"sensor", Values(sensor)}, {"col", Values(col)}, {"row", Values(row)}}};
  const hitweave::DeviceTables result = reconstructor.enqueue({offsets, columns}, stream);

  const hitweave::DeviceTable& clusters = result["clusters"];
  count_large<<<clusters["size"].size / 256 + 1, 256, 0, stream>>>(clusters.rows, clusters.values<int>("size"),
                                                                   n_large.data());
  require(cudaGetLastError());

  int large = 0;
  require(cudaMemcpyAsync(&large, n_large.data(), sizeof large, cudaMemcpyDeviceToHost, stream));
  require(cudaStreamSynchronize(stream));
  std::printf("%zu clusters, %d of them large\n", result.rows("clusters"), large);
} catch (const hitweave::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
