#include "detectors/straws/event_layout.hpp"

namespace hitweave::straws {

std::size_t lay_out_sort(compute::Slice& slice, const Role& role, std::size_t layers, EventSort& sort) {
  const compute::Slice::Input table = slice.input("hits");
  EventInput& input = sort.input;
  input.n_events = slice.n_events();
  input.event_offsets = table.event_offsets;
  table.column(role.channel, input.straw);
  if (role.row != nullptr) table.optional_column(role.row, input.row_names);
  input.measures_time = !table.optional_column("radius_cm", input.measurement);
  if (input.measures_time) table.column("drift_time_ns", input.measurement);

  const compute::Slice::Output events = slice.events();
  const PartNames& names = role.names;
  events.column(names("status"), sort.events.status);
  events.column(names("n_hits"), sort.events.n_hits);
  events.column(names("n_tracks"), sort.events.n_tracks);
  events.column(names("n_unknown_straw"), sort.events.n_unknown_straw);
  events.column(names("n_bad_value"), sort.events.n_bad_value);
  events.column(names("n_masked"), sort.events.n_masked);
  events.column(names("n_repeated"), sort.events.n_repeated);

  slice.scratch(table.bound, sort.entry_of_row, sort.radius_of_row, sort.per_hit);
  slice.scratch(slice.n_events() * (layers + 1), sort.first_hit);
  return table.bound;
}

}  // namespace hitweave::straws
