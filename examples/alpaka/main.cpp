// Particle-flow clustering as a CMSSW module would call it: the rechits are in the module's own Alpaka buffers,
// hitweave works on the module's queue, and the module's next kernel reads the clusters there. The host waits once, at
// the end.

#include <array>
#include <cstdint>
#include <cstdio>
#include <hitweave/alpaka.hpp>
#include <hitweave/device_tables.hpp>
#include <hitweave/pf.hpp>

using Dim = alpaka::DimInt<1>;
using Extent = alpaka::Vec<Dim, int>;

constexpr int kRechits = 4;

/// A cell of the barrel's first depth, by CMSSW's HcalDetId.
constexpr int barrel_cell(int ieta, int iphi) { return 0x43180000 | ieta << 10 | iphi; }

/// Stands in for the module before: two showers of two cells each, 27 GeV in all.
struct MakeRechits {
  template <class Acc>
  ALPAKA_FN_ACC void operator()(const Acc& /*acc*/, std::uint32_t* offsets, int* detid, float* energy) const {
    for (int i = 0; i < kRechits; ++i) {
      detid[i] = barrel_cell(5, i < 2 ? 10 + i : 40 + i);
      energy[i] = i % 2 == 0 ? 10.0F : 3.5F;
    }
    offsets[0] = 0;
    offsets[1] = kRechits;
  }
};

struct SumEnergy {
  template <class Acc>
  ALPAKA_FN_ACC void operator()(const Acc& /*acc*/, const int* n_clusters, const float* energy, float* sum) const {
    *sum = 0;
    for (int i = 0; i < *n_clusters; ++i) *sum += energy[i];
  }
};

template <class Tag, class Queue>
void run_module() {
  using Acc = alpaka::TagToAcc<Tag, Dim, int>;
  const auto device = alpaka::getDevByIdx(alpaka::Platform<Acc>{}, 0);
  const alpaka::WorkDivMembers<Dim, int> one_thread{Extent(1), Extent(1), Extent(1)};
  Queue queue(device);

  hitweave::Conditions conditions = hitweave::pf::default_conditions();
  conditions.settings.set("thresholds", "2023");
  hitweave::pf::Reconstructor reconstructor(conditions, hitweave::alpaka_options<Acc>(device));

  auto offsets = alpaka::allocBuf<std::uint32_t, int>(device, Extent(2));
  auto detid = alpaka::allocBuf<int, int>(device, Extent(kRechits));
  auto energy = alpaka::allocBuf<float, int>(device, Extent(kRechits));
  auto sum = alpaka::allocBuf<float, int>(device, Extent(1));
  alpaka::exec<Acc>(queue, one_thread, MakeRechits{}, offsets.data(), detid.data(), energy.data());

  const std::array<hitweave::ColumnView, 2> columns{{{"detid", std::span<const int>(detid.data(), kRechits)},
                                                     {"energy_gev", std::span<const float>(energy.data(), kRechits)}}};
  const hitweave::DeviceTables result =
      reconstructor.enqueue({{offsets.data(), 2}, columns}, hitweave::native_queue(queue));

  const hitweave::DeviceTable& clusters = result["clusters"];
  alpaka::exec<Acc>(queue, one_thread, SumEnergy{}, clusters.rows, clusters.values<float>("energy_gev"), sum.data());
  auto on_host = alpaka::allocBuf<float, int>(alpaka::getDevByIdx(alpaka::PlatformCpu{}, 0), Extent(1));
  alpaka::memcpy(queue, on_host, sum);
  alpaka::wait(queue);
  std::printf("%s: %zu clusters, %.1f GeV\n", Tag::get_name().c_str(), result.rows("clusters"), *on_host.data());
}

int main() try {
  run_module<alpaka::TagCpuSerial, alpaka::QueueCpuBlocking>();
  run_module<alpaka::TagCpuTbbBlocks, alpaka::QueueCpuBlocking>();
#if defined(ALPAKA_ACC_GPU_CUDA_ENABLED)
  run_module<alpaka::TagGpuCudaRt, alpaka::QueueCudaRtNonBlocking>();
#endif
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
