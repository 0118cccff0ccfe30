#include "detectors/velo/step.hpp"

#include <fmt/format.h>

#include "compute/bound_slice.hpp"
#include "core/text.hpp"
#include "detectors/velo/fpga/design.hpp"
#include "detectors/velo/geometry.hpp"
#include "detectors/velo/tracks/step.hpp"
#include "hitweave/kernel/kernel_step.hpp"

namespace hitweave::velo {
namespace {

void name_columns(const compute::Slice::Output& table, EventColumns& out) {
  table.column("status", out.status);
  table.column("n_hits", out.n_hits);
  table.column("n_clusters", out.n_clusters);
  table.column("n_bad_value", out.n_bad_value);
  table.column("n_masked", out.n_masked);
  table.column("n_corrupt_banks", out.n_corrupt_banks);
}

void name_columns(const compute::Slice::Output& table, ClusterColumns& out) {
  table.column("sensor", out.sensor);
  table.column("size", out.size);
  table.column("lhcb_id", out.lhcb_id);
  table.column("col", out.column);
  table.column("row", out.row);
  table.column("x_mm", out.position[0]);
  table.column("y_mm", out.position[1]);
  table.column("z_mm", out.position[2]);
}

void name_columns(const compute::Slice::Output& table, PositionColumns& out) {
  table.column("module", out.module);
  table.column("x_mm", out.position[0]);
  table.column("y_mm", out.position[1]);
  table.column("z_mm", out.position[2]);
}

Method method_of(const Settings& settings, Backend backend) {
  const std::string& name = settings.text("method");
  if (name != "exact" && name != "mask")
    throw InputError(fmt::format("method must be exact or mask, not {}", shown(name)));
  if (backend == Backend::fpga && name != "mask") throw InputError("the fpga back end has only method=mask");
  return name == "exact" ? Method::exact : Method::mask;
}

/// Clusters are four times as large as the banks, and copying them would take a third of the time.
template <class Work>
class ClusterStep : public compute::KernelStep<Work> {
 public:
  using compute::KernelStep<Work>::KernelStep;

  void enqueue(compute::Queue& queue, compute::Slice& slice) const override {
    Work work = this->workspace_for(slice);
    const auto write = [this, late = work](compute::Queue& own, const compute::Slice::Output& clusters) mutable {
      name_columns(clusters, late.clusters);
      late.stages = Stages::writing;
      this->launch(own, late);
    };
    if (work.positions.module == nullptr && slice.write_late("clusters", write)) work.stages = Stages::counting;
    this->launch(queue, work);
  }
};

/// The same tables, from the FPGA's own design.
template <class Work>
class FpgaStep : public compute::KernelStep<Work> {
 public:
  using compute::KernelStep<Work>::KernelStep;

  void enqueue(compute::Queue& queue, compute::Slice& slice) const override {
    const Work work = this->workspace_for(slice);
    if (work.input.sensor != nullptr) throw InputError("the fpga back end reads raw banks, not a table of pixels");
    if (work.positions.module != nullptr) throw InputError("the fpga back end has no table positions");
    if constexpr (compute::kFpgaIsBuilt) run_on_fpga(queue, work);
  }
};

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  const compute::Slice::Input input = slice.input("hits");
  work.input.n_events = slice.n_events();
  work.input.event_offsets = input.event_offsets;
  if (!input.optional_column(lhcb::kRawColumn, work.input.raw)) {
    input.column("sensor", work.input.sensor);
    input.column("col", work.input.column);
    input.column("row", work.input.row);
  }

  const std::size_t pieces = kPiecesPerWord * input.bound;
  const auto clusters = slice.output("clusters", pieces, {"events", "n_clusters"});
  const auto positions =
      slice.output("positions", pieces, {.parent = "events", .count_column = "n_clusters", .is_on_request = true});
  name_columns(slice.events(), work.events);
  name_columns(clusters, work.clusters);
  name_columns(positions, work.positions);

  slice.scratch(pieces, work.words, work.parent, work.linked, work.sums.size, work.sums.column, work.sums.row);
  slice.scratch(pieces + (slice.n_events() + std::size_t{1}) * kSparePieces, work.pieces);
  work.cluster_rows = clusters.sums_of(work.events.n_clusters);
  work.position_rows = positions.sums_of(work.events.n_clusters);
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device) {
  constexpr compute::Slicing kSlicing{.gpu_scale = kGpuScale};
  Workspace work{};
  work.method = method_of(conditions.settings, device.info().backend);
  const Constants constants = build_model(conditions);
  compute::Uploads upload(device);
  work.model = upload(&constants.model, 1);
  work.masks = upload(constants.masks);
  if (device.info().backend == Backend::fpga)
    return std::make_unique<FpgaStep<Workspace>>(work, std::move(upload), kSlicing);
  std::vector<std::unique_ptr<compute::Step>> steps;
  steps.push_back(std::make_unique<ClusterStep<Workspace>>(work, std::move(upload), kSlicing));
  steps.push_back(tracks::step_after_clusters(conditions, device));
  return std::make_unique<compute::Chain>(std::move(steps));
}

std::vector<ResultSpec> result_tables() {
  return compute::tables_made_by([](compute::Slice& slice) {
    Workspace clustering{};
    lay_out(slice, clustering);
    tracks::Workspace tracking{};
    lay_out(slice, tracking);
  });
}

}  // namespace hitweave::velo
