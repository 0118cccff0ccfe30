#include "detectors/panda/v0s/step.hpp"

#include <array>

#include "detectors/panda/columns.hpp"
#include "detectors/panda/settings.hpp"
#include "detectors/stt/build_model.hpp"
#include "hitweave/kernel/kernel_step.hpp"
#include "physics/plane_columns.hpp"

namespace hitweave::panda::v0s {
namespace {

void name_input(compute::Slice& slice, FtTracks& in) {
  using namespace physics::plane_columns;
  const compute::Slice::Input table = slice.input("ft_tracks");
  in.event_offsets = table.event_offsets;
  table.column("charge", in.charge);
  table.column("n_hits", in.n_hits);
  table.column("stt_track", in.stt_track);
  for (std::size_t i = 0; i < kParameterNames.size(); ++i) table.column(kParameterNames[i], in.parameter[i]);
  for (std::size_t i = 0; i < kSigmaNames.size(); ++i) table.column(kSigmaNames[i], in.sigma[i]);
  for (std::size_t i = 0; i < kCorrelationNames.size(); ++i) table.column(kCorrelationNames[i], in.correlation[i]);
}

void name_input(compute::Slice& slice, SttTracks& in) {
  const compute::Slice::Input table = slice.input("stt_tracks");
  const compute::Slice::Input first = slice.input("stt_first_hits");
  in.event_offsets = table.event_offsets;
  table.column("charge", in.charge);
  table.column("n_hits", in.n_hits);
  table.column("has_z", in.has_z);
  table.column("mass_gev", in.mass);
  table.column("pt_gev", in.pt);
  table.column("pt0_gev", in.pt0);
  table.column("ft_track", in.ft_track);
  name_first_state(in.first, [&](const char* name, const float*& values) { first.column(name, values); });
}

void name_input(compute::Slice& slice, Collisions& in) {
  const compute::Slice::Input table = slice.input("collisions");
  in.count = table.count;
  in.limit = static_cast<int>(table.bound);
  table.column("n_ft_tracks", in.n_ft_tracks);
  table.column("n_stt_tracks", in.n_stt_tracks);
  table.column("first_ft_track", in.first_ft_track);
  table.column("first_stt_track", in.first_stt_track);
}

void name_columns(const compute::Slice::Output& table, VertexOf<float*, std::int64_t*>& out) {
  const auto name_all = [&](auto& columns, std::initializer_list<const char*> names) {
    for (std::size_t i = 0; i < names.size(); ++i) table.column(names.begin()[i], columns[i]);
  };
  name_all(out.ft_track, {"positive_ft_track", "negative_ft_track"});
  name_all(out.stt_track, {"positive_stt_track", "negative_stt_track"});
  name_all(out.place, {"x_cm", "y_cm", "z_cm"});
  name_all(out.sigma_place, {"sigma_x_cm", "sigma_y_cm", "sigma_z_cm"});
  name_all(out.momentum, {"px_gev", "py_gev", "pz_gev"});
  table.column("chi2", out.chi2);
  table.column("flight_cm", out.flight);
  table.column("sigma_flight_cm", out.sigma_flight);
  name_all(out.mass, {"mass_lambda_gev", "mass_antilambda_gev", "mass_kshort_gev"});
  name_all(out.sigma_mass, {"sigma_mass_lambda_gev", "sigma_mass_antilambda_gev", "sigma_mass_kshort_gev"});
}

}  // namespace

void lay_out(compute::Slice& slice, Workspace& work) {
  work.is_of_stream = slice.stream().has_value();
  work.n_events = slice.n_events();
  name_input(slice, work.ft);
  name_input(slice, work.stt);
  name_input(slice, work.collisions);
  const std::size_t pairs = slice.input("hits").bound / kHitsPerPair;
  const std::size_t collisions = std::max(work.collisions.limit, 1);

  const compute::Slice::Output table = slice.output("v0s", pairs, {"events", "n_v0s", "v0"});
  slice.events().column("n_v0s", work.n_v0s);
  slice.events().column("n_crowded_collisions", work.n_crowded);
  table.column("collision", work.collision);
  name_columns(table, work.columns);
  work.event_offsets = table.event_offsets;

  work.pair_limit = static_cast<int>(pairs);
  slice.scratch(1, work.counts);
  slice.scratch(pairs, work.pairs[kForward], work.pairs[kMixed], work.pairs[kCentral], work.vertices);
  slice.scratch(collisions, work.first_pair, work.n_pairs);
  slice.scratch_for_sums(collisions, work.rows);
  work.rows.total = table.count;
  work.rows.used = work.collisions.count;
  if (!work.is_of_stream) work.rows.starts = reinterpret_cast<int*>(table.event_offsets);
}

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, const WayBack& way, compute::Device& device) {
  const auto number = [&](const char* key) { return static_cast<float>(conditions.settings.number(key)); };
  compute::Uploads upload(device);
  Workspace work{};
  work.way_back = upload(&way, 1);
  work.material = stt::material_of(conditions_of_part("stt", conditions).settings);
  work.target = {number("beam.x_cm"), number("beam.y_cm"), number("beam.z_cm")};
  work.gev_per_cm = static_cast<float>(physics::kGevPerTeslaCm * conditions.settings.number("field.bz_t"));
  work.max_chi2 = number("v0.max_chi2");
  work.mass_window = number("v0.mass_window_gev");
  return kernel_step("panda", work, std::move(upload));
}

}  // namespace hitweave::panda::v0s
