#include "detectors/velo/settings.hpp"

#include "detectors/velo/lhcb.hpp"

namespace hitweave::velo {

using namespace std::string_literals;
using Int = std::int64_t;

std::vector<Setting> reconstruction_settings() {
  return {
      {"method", "exact"s,
       "exact: 8-connected labelling. mask: the paper's windowed algorithm, which cuts large clusters."},
      {"geometry", ""s,
       "Allen's geometry blob (.bin), or a file of sensors as `hitweave geometry velo` writes. Empty: nominal."},
      {"columns", ""s, "File of the pixel columns: col, centre_mm, step_mm. Empty: those of the blob, or nominal."},
      {"mask", ""s,
       "File of dead or noisy parts: `module`, or `sensor` and perhaps `col` and `row`. -1 stands for all."},
      {"beam.x_mm", 0.0, "Where the beam line is in x, at z = 0.", -5, 5},
      {"beam.y_mm", 0.0, "Where the beam line is in y, at z = 0.", -5, 5},
      {"beam.tx", 0.0, "The beam line's slope dx/dz.", -0.005, 0.005},
      {"beam.ty", 0.0, "The beam line's slope dy/dz.", -0.005, 0.005},
      {"beam.sigma_mm", 0.03, "The width of the collisions around the beam line, in x and in y.", 0.001, 1},
  };
}

std::vector<Setting> simulation_settings() {
  return {
      {"simulate.clusters", 1900.0,
       "Mean number of times that particles cross a sensor in an event. A collision gives some 330.", 0, 1e6},
      {"simulate.occupancy", 0.0, "Chance that any pixel is on besides.", 0, 1},
      {"simulate.format", "auto"s,
       "mdf, bin, table (of pixels) or hits (their clusters' positions). auto: by the output's name, and mdf unless "
       "its banks would be too long."},
      {"simulate.bank_version", Int{2}, "Of the banks in MDF: 2, 3 or 4.", 2, 4},
      {"simulate.retina", false, "Write the readout's Retina clusters into MDF, in place of super-pixels."},
      {"simulate.compression", "zlib"s, "Of the records in MDF: none, zlib, xz or lz4."},
  };
}

std::map<std::string, Schema> file_schemas() {
  Schema geometry{{"sensor", Type::int32}};
  for (const char* name : lhcb::kTransformNames) geometry.push_back({name, Type::float64});
  return {{"geometry", geometry},
          {"columns", {{"col", Type::int32}, {"centre_mm", Type::float64}, {"step_mm", Type::float64}}},
          {"mask",
           {{"sensor", Type::int32, ColumnSpec::Need::alternative},
            {"module", Type::int32, ColumnSpec::Need::alternative},
            selector_column("col", {"column"}),
            selector_column("row")}}};
}

}  // namespace hitweave::velo
