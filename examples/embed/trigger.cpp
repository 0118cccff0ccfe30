// hitweave inside a trigger: threads with a reconstructor each, a memory cap, new conditions between batches, and
// batches that are submitted without waiting.

#include <cmath>
#include <cstdio>
#include <future>
#include <hitweave/async.hpp>
#include <hitweave/tpc.hpp>
#include <vector>

namespace {

/// Stands in for the experiment's readout: in each event, one track on a circle of 20 m.
struct Readout {
  std::vector<std::uint32_t> offsets{0};
  std::vector<std::int32_t> sector, row;
  std::vector<float> x, y, z;

  explicit Readout(int events) {
    constexpr float kRadiusCm = 2000;
    for (int event = 0; event < events; ++event) {
      for (int own = 0; own < 63; ++own) {
        sector.push_back(event % 18);
        row.push_back(own);
        x.push_back(85.195F + 0.75F * static_cast<float>(own));
        y.push_back(x.back() * x.back() / (kRadiusCm + std::sqrt(kRadiusCm * kRadiusCm - x.back() * x.back())));
        z.push_back(0.3F * x.back());
      }
      offsets.push_back(static_cast<std::uint32_t>(row.size()));
    }
  }

  [[nodiscard]] hitweave::tpc::Hits hits() const { return {offsets, sector, row, x, y, z}; }
};

hitweave::Conditions in_field(double tesla) {
  hitweave::Conditions conditions = hitweave::tpc::default_conditions();
  conditions.settings.set("field.bz_t", tesla);
  return conditions;
}

void print(const char* who, const hitweave::Tables& result) {
  const hitweave::Table& tracks = result["tracks"];
  std::printf("%s: %zu tracks, pT %.1f GeV/c\n", who, tracks.rows(), tracks["pt_gev"].values<float>().front());
}

void on_threads(const Readout& readout) {
  const auto work = [&](double tesla) {
    hitweave::tpc::Reconstructor reconstructor(in_field(0.1), {.threads = 1, .memory_bytes = 64 << 20});
    reconstructor.run(readout.hits());
    reconstructor.set_conditions(in_field(tesla));
    reconstructor.run(readout.hits());
    return reconstructor.take_result();
  };
  auto first = std::async(std::launch::async, work, 0.5);
  auto second = std::async(std::launch::async, work, 0.2);
  print("first thread", first.get());
  print("second thread", second.get());
}

void without_waiting(const Readout& readout) {
  const hitweave::tpc::Hits hits = readout.hits();
  const std::vector<hitweave::ColumnView> columns{
      {"sector", hits.sector}, {"row", hits.row}, {"x_cm", hits.x_cm}, {"y_cm", hits.y_cm}, {"z_cm", hits.z_cm}};
  hitweave::AsyncReconstructor reconstructor("tpc", in_field(0.5));
  auto before = reconstructor.submit({hits.event_offsets, columns});
  auto change = reconstructor.set_conditions(in_field(0.2));
  auto after = reconstructor.submit({hits.event_offsets, columns});
  print("submitted before the change", before.get());
  change.get();
  print("submitted after it", after.get());
}

}  // namespace

int main() {
  try {
    const Readout readout(100);
    on_threads(readout);
    without_waiting(readout);
  } catch (const hitweave::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
