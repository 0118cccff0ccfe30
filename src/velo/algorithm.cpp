#include "velo/algorithm.hpp"

#include <fmt/format.h>

#include "compute/dispatch.hpp"
#include "compute/layout.hpp"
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

void lay_out(compute::Layout& layout, Workspace& work, std::size_t events, std::size_t hits) {
  const std::size_t pieces = kPiecesPerWord * hits;
  layout.take(pieces, work.words, work.parent, work.linked, work.sums.size, work.sums.column, work.sums.row);
  layout.take(pieces + (events + 1) * kWidestLanes, work.pieces);
  layout.take_sums(events, work.cluster_rows, work.events.n_clusters);
}

class PixelClustering : public compute::Algorithm {
 public:
  PixelClustering(const Constants& constants, Method method, compute::Device& device)
      : target_(device.target()), on_fpga_(device.info().backend == Backend::fpga), upload_(device) {
    constant_.model = upload_(&constants.model, 1);
    constant_.masks = upload_(constants.masks);
    constant_.method = method;
  }

  [[nodiscard]] compute::Footprint footprint() const override {
    constexpr std::size_t kClusterRow = 29;
    // An event has 30 times a tracker's hits, and a device needs as many events to be full.
    constexpr std::size_t kSliceScale = 8;
    return compute::footprint_of(constant_, lay_out, {0, 32, 12 + kPiecesPerWord * kClusterRow, kSliceScale});
  }

  void enqueue(compute::Stream& stream, compute::Arena& scratch, compute::Slice& slice) const override {
    const bool is_raw = slice.columns.size() == 1;
    Workspace work = constant_;
    work.input = {slice.n_events,
                  slice.event_offsets,
                  is_raw ? slice.input<std::uint32_t>(0) : nullptr,
                  is_raw ? nullptr : slice.input<int>(0),
                  slice.input<int>(1),
                  slice.input<int>(2)};
    for_each_column(work, slice.room_for(slice.n_events, kPiecesPerWord * slice.n_hits));
    compute::Layout layout(scratch);
    lay_out(layout, work, slice.n_events, on_fpga_ ? 0 : slice.n_hits);
    work.cluster_rows.total = slice.row_counts + kClusters;
    if constexpr (compute::kFpgaIsBuilt) {
      if (on_fpga_ && !is_raw) throw InputError("the fpga back end reads raw banks, not a table of pixels");
      if (on_fpga_) return run_on_fpga(stream, work);
    }
    compute::BuiltTargets::dispatch(target_, [&](auto target) { run_pipeline<target()>(stream, work); });
  }

 private:
  compute::Target target_;
  bool on_fpga_;
  compute::Uploads upload_;
  Workspace constant_{};
};

}  // namespace

std::vector<ResultSpec> result_tables() {
  std::vector<ResultSpec> tables{{{"events", {}}}, {{"clusters", {}}, {"events", "n_clusters", ""}}};
  Workspace unused{};
  for_each_column(unused, compute::declare_in(tables));
  return tables;
}

std::unique_ptr<compute::Algorithm> make_algorithm(const Conditions& conditions, compute::Device& device) {
  const Method method = method_of(conditions.settings, device.info().backend);
  return std::make_unique<PixelClustering>(build_model(conditions), method, device);
}

}  // namespace hitweave::velo
