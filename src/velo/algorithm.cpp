#include "velo/algorithm.hpp"

#include <fmt/format.h>

#include <array>

#include "compute/dispatch.hpp"
#include "core/text.hpp"
#include "velo/fpga/design.hpp"
#include "velo/geometry.hpp"
#include "velo/pipeline.hpp"

namespace hitweave::velo {
namespace {

constexpr std::size_t kEvents = 0;
constexpr std::size_t kClusters = 1;

/// The one list of the result's columns: calls `column(table, name, pointer to its values)` for each.
template <class Visit>
void for_each_column(Workspace& work, Visit column) {
  EventColumns& events = work.events;
  column(kEvents, "status", events.status);
  column(kEvents, "n_hits", events.n_hits);
  column(kEvents, "n_clusters", events.n_clusters);
  column(kEvents, "n_bad_value", events.n_bad_value);
  column(kEvents, "n_masked", events.n_masked);
  column(kEvents, "n_corrupt_banks", events.n_corrupt_banks);

  ClusterColumns& clusters = work.clusters;
  column(kClusters, "sensor", clusters.sensor);
  column(kClusters, "size", clusters.size);
  column(kClusters, "lhcb_id", clusters.lhcb_id);
  column(kClusters, "col", clusters.column);
  column(kClusters, "row", clusters.row);
  column(kClusters, "x_mm", clusters.position[0]);
  column(kClusters, "y_mm", clusters.position[1]);
  column(kClusters, "z_mm", clusters.position[2]);
}

Method method_of(const Settings& settings, Backend backend) {
  const std::string& name = settings.text("method");
  if (name != "exact" && name != "mask")
    throw InputError(fmt::format("method must be exact or mask, not {}", shown(name)));
  if (backend == Backend::fpga && name != "mask") throw InputError("the fpga back end has only method=mask");
  return name == "exact" ? Method::exact : Method::mask;
}

class PixelClustering : public compute::Algorithm {
 public:
  PixelClustering(const Constants& constants, Method method, compute::Device& device)
      : target_(device.target()),
        on_fpga_(device.info().backend == Backend::fpga),
        method_(method),
        model_(device.upload(&constants.model, sizeof(Model))),
        masks_(device.upload(constants.masks.data(), constants.masks.size())) {}

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kPerPiece = 7 * sizeof(int) + 29;
    // An event has 30 times a tracker's hits, and a device needs as many events to be full.
    constexpr std::size_t kSliceScale = 8;
    return {16 << 10, 64, 3 * sizeof(int) + kPiecesPerWord * kPerPiece, kSliceScale};
  }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    const std::size_t events = slice.n_events;
    const std::size_t pieces = kPiecesPerWord * static_cast<std::size_t>(slice.n_hits);
    const auto integers = [&](std::size_t column) { return static_cast<const int*>(slice.columns[column].data); };
    const bool is_raw = slice.columns.size() == 1;

    Workspace work{};
    work.model = reinterpret_cast<const Model*>(model_.get());
    work.masks = reinterpret_cast<const std::uint8_t*>(masks_.get());
    work.method = method_;
    work.input = {
        slice.n_events, slice.event_offsets, static_cast<const std::uint32_t*>(slice.columns[0].data), nullptr, nullptr,
        nullptr};
    if (!is_raw) work.input = {slice.n_events, slice.event_offsets, nullptr, integers(0), integers(1), integers(2)};
    const std::array<std::size_t, 2> most_rows{events, pieces};
    for_each_column(work, [&]<class T>(std::size_t table, const char* name, T*& values) {
      values = slice.output<T>(table, name, most_rows[table]);
    });
    work.cluster_rows = {slice.n_events, work.events.n_clusters, scratch.take<int>(events),
                         slice.row_counts + kClusters, scratch.take<int>(events / compute::kPrefixTile + 1)};
    if constexpr (compute::kFpgaIsBuilt) {
      if (on_fpga_ && !is_raw) throw InputError("the fpga back end reads raw banks, not a table of pixels");
      if (on_fpga_) return run_on_fpga(stream, work);
    }

    // Lanes look back from the first piece too.
    work.pieces = scratch.take<int>(kWidestLanes + pieces) + kWidestLanes;
    for (int** buffer : {&work.words, &work.parent, &work.linked, &work.sums.size, &work.sums.column, &work.sums.row})
      *buffer = scratch.take<int>(pieces);
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work); });
  }

 private:
  compute::Target target_;
  bool on_fpga_;
  Method method_;
  compute::DeviceMemory model_, masks_;
};

}  // namespace

std::vector<ResultSpec> result_tables() {
  std::vector<ResultSpec> tables{{{"events", {}}}, {{"clusters", {}}, {"events", "n_clusters", ""}}};
  Workspace unused{};
  for_each_column(unused, [&]<class T>(std::size_t table, const char* name, T*& /*values*/) {
    tables[table].columns.columns.emplace_back(name, type_of<T>());
  });
  return tables;
}

std::unique_ptr<compute::Algorithm> make_algorithm(const Conditions& conditions, compute::Device& device) {
  const Method method = method_of(conditions.settings, device.info().backend);
  return std::make_unique<PixelClustering>(build_model(conditions), method, device);
}

}  // namespace hitweave::velo
