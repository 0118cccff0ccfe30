#include "detectors/velo/tracks/step.hpp"

#include <algorithm>

#include "detectors/velo/geometry.hpp"
#include "hitweave/kernel/kernel_step.hpp"

namespace hitweave::velo::tracks {
namespace {

void read_input(compute::Slice& slice, Workspace& work) {
  const compute::Slice::Input input = slice.input(work.reads_table ? "hits" : "positions");
  work.input.n_events = slice.n_events();
  work.input.event_offsets = input.event_offsets;
  input.column("x_mm", work.input.x);
  input.column("y_mm", work.input.y);
  input.column("z_mm", work.input.z);
  if (work.reads_table) {
    input.column("module", work.input.module);
  } else {
    input.column("module", work.input.small_module);
  }
}

void name_event_columns(compute::Slice& slice, Workspace& work) {
  const compute::Slice::Output events = slice.events();
  EventColumns& out = work.events;
  if (work.reads_table) {
    events.column("status", out.status);
    events.column("n_hits", out.n_hits);
  } else {
    // An event has one status, to which this step adds.
    const std::uint32_t* of_clustering = nullptr;
    slice.input("events").column("status", of_clustering);
    out.status = const_cast<std::uint32_t*>(of_clustering);
  }
  events.column("n_tracks", out.n_tracks);
  events.column("n_vertices", out.n_vertices);
  if (!work.reads_table) return;
  events.column("n_bad_value", out.n_bad_value);
  events.column("n_masked", out.n_masked);
}

void name_columns(const compute::Slice::Output& table, TrackColumns& out) {
  table.column("n_hits", out.n_hits);
  table.column("is_backward", out.is_backward);
  table.column("x_mm", out.x);
  table.column("y_mm", out.y);
  table.column("z_mm", out.z);
  table.column("tx", out.tx);
  table.column("ty", out.ty);
  table.column("chi2", out.chi2);
  table.column("vertex", out.vertex);
  table.column("ip_mm", out.ip);
  table.column("ip_chi2", out.ip_chi2);
}

void name_columns(const compute::Slice::Output& table, CovarianceColumns& out) {
  table.column("var_x_mm2", out.var_x);
  table.column("cov_x_tx_mm", out.cov_x_tx);
  table.column("var_tx", out.var_tx);
}

void name_columns(const compute::Slice::Output& table, VertexColumns& out) {
  table.column("x_mm", out.x);
  table.column("y_mm", out.y);
  table.column("z_mm", out.z);
  table.column("x_error_mm", out.x_error);
  table.column("y_error_mm", out.y_error);
  table.column("z_error_mm", out.z_error);
  table.column("chi2", out.chi2);
  table.column("n_tracks", out.n_tracks);
}

void take_buffers(compute::Slice& slice, std::size_t rows, Buffers& own) {
  slice.scratch(rows, own.hits, own.row, own.twins, own.claim, own.free_before, own.links, own.scored_tags);
  slice.scratch(2 * rows, own.cells);
  slice.scratch(kTrackHitsPerRow * rows, own.track_hits);
  States& states = own.states;
  slice.scratch(rows / 2, states.x, states.y, states.z, states.tx, states.ty, states.var_x, states.cov_x_tx,
                states.var_tx, states.chi2, states.backward, states.n_hits);
  BeamTracks& near = own.near_beam;
  slice.overlay(
      [&] {
        slice.scratch(rows, own.free_hits, own.end_hits, own.end_progress, own.candidates);
        slice.scratch(rows / 2, own.tracks, own.score, own.holes);
      },
      [&] {
        slice.scratch(rows / 2, near.x, near.y, near.z, near.tx, near.ty, near.weight, near.backward);
        slice.scratch(rows / 2, own.vertices, own.fitted_vertices);
      });
}

Layout layout_of(const Constants& constants) {
  Layout layout{};
  for (int sensor = 0; sensor < kSensors; ++sensor) {
    const int module = sensor / lhcb::kSensorsPerModule;
    layout.module_z[module] += constants.model.transform[2][2][sensor] / lhcb::kSensorsPerModule;
    layout.live_sensors[module] += constants.is_masked(sensor) ? 0 : 1;
  }
  for (int module = 0; module < kModules; ++module) {
    for (const int direction : {-1, 1}) {
      int station = module / 2 + direction;
      while (station >= 0 && station < kStations && layout.live_sensors[2 * station + module % 2] == 0)
        station += direction;
      layout.neighbours[module] |= (station + 1) << (direction > 0 ? 8 : 0);
    }
  }
  return layout;
}

std::unique_ptr<compute::Step> step_of(const Conditions& conditions, compute::Device& device, bool reads_table) {
  const Layout layout = layout_of(build_model(conditions));
  compute::Uploads upload(device);
  Workspace work{};
  work.layout = upload(&layout, 1);
  work.beam = beam_in(conditions.settings);
  work.reads_table = reads_table;
  return kernel_step("velo's tracks", work, std::move(upload), {.gpu_scale = kGpuScale});
}

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  read_input(slice, work);
  name_event_columns(slice, work);

  // A word of a bank can hold two clusters, but banks have heads and clusters several words. So the rows of the
  // caller's input are room enough for any real event.
  const compute::Slice::Input given = slice.input("hits");
  work.room_offsets = given.event_offsets;

  // A track has two hits of its own at least, and a vertex two tracks.
  const std::size_t hits = given.bound;
  const bool is_on_request = !work.reads_table;
  const auto tracks = slice.output("tracks", hits / 2, {"events", "n_tracks", "track", false, is_on_request});
  const auto track_hits =
      slice.output("track_hits", kTrackHitsPerRow * hits, {"tracks", "n_hits", "", false, is_on_request});
  const auto vertices = slice.output("vertices", hits / 4, {"events", "n_vertices", "vertex", false, is_on_request});
  const auto covariances = slice.output("track_covariances", hits / 2, {"events", "n_tracks", "track", false, true});
  name_columns(tracks, work.tracks);
  track_hits.column("hit", work.track_hit);
  name_columns(vertices, work.vertices);
  name_columns(covariances, work.covariances);

  take_buffers(slice, hits + std::size_t{kSpareRows} * slice.n_events(), work.buffers);
  slice.scratch(slice.n_events(), work.n_track_hits);
  work.track_rows = tracks.sums_of(work.events.n_tracks);
  work.track_hit_rows = track_hits.sums_of(work.n_track_hits);
  work.covariance_rows = covariances.sums_of(work.events.n_tracks);
  work.vertex_rows = vertices.sums_of(work.events.n_vertices);
}

std::unique_ptr<compute::Step> step_after_clusters(const Conditions& conditions, compute::Device& device) {
  return step_of(conditions, device, false);
}

std::unique_ptr<compute::Step> step_for_table(const Conditions& conditions, compute::Device& device) {
  return step_of(conditions, device, true);
}

Beam beam_in(const Settings& settings) {
  const auto number = [&](const char* key) { return static_cast<float>(settings.number(key)); };
  return {number("beam.x_mm"), number("beam.y_mm"), number("beam.tx"), number("beam.ty"), number("beam.sigma_mm")};
}

}  // namespace hitweave::velo::tracks
