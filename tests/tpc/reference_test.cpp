// ALICE's recorded collisions, which are not part of the project.

#include "support/reference.hpp"

#include "detectors/tpc/detector.hpp"
#include "io/reader.hpp"
#include "quality/matching.hpp"
#include "tpc/sample.hpp"

namespace hitweave::test {
namespace {

class TpcReference : public Reference {
 protected:
  TpcReference() : Reference("tpc") {}

  /// The share of the long tracks of ALICE's own tracker that have most of their hits on one of ours.
  [[nodiscard]] double refound(const std::string& sample, double field) const {
    ok(fmt::format("reco tpc {} -o out.h5 --strict --set field.bz_t={}", shared(sample), field));
    const ColumnSpec event{"event", Type::int64};
    const ColumnSpec track{"track", Type::int64};
    const Table hits =
        io::read_table(samples_folder() / "tpc" / sample, "hits",
                       {event, {"particle", Type::int64, ColumnSpec::Need::required, {"hlt2018_track"}}});
    std::map<quality::Key, std::size_t> sizes;
    for (std::size_t row = 0; row < hits.rows(); ++row) {
      if (hits["particle"].integer(row) > 0) ++sizes[{hits["event"].integer(row), hits["particle"].integer(row)}];
    }
    double found = 0;
    for (const quality::MatchedTrack& own :
         quality::match_tracks(hits, io::read_table(scratch_ / "out.h5", "tracks", {event, track}),
                               io::read_table(scratch_ / "out.h5", "track_hits", {event, track, {"hit", Type::int64}})))
      found += own.own > 0 && 2 * own.own > sizes.at(own.owner) ? 1 : 0;
    return found / static_cast<double>(sizes.size());
  }
};

TEST_F(TpcReference, FindsAlicesTracksAgain) {
  EXPECT_GT(refound("pp", -0.500668), 0.99);
  EXPECT_GT(refound("pbpb_peripheral", 0.500668), 0.97);
}

TEST_F(TpcReference, TheBuiltInRowsAreAlices) {
  for (const auto& [layout, file] : {std::pair("run2", "geometry_run12.csv"), {"run3", "geometry_run3.csv"}}) {
    const Table own = tpc::geometry_table(tpc_conditions({{"layout", std::string(layout)}}), true);
    const Table theirs = io::read_table(samples_folder() / "tpc" / file, "", tpc::detector().files.at("geometry"));
    ASSERT_EQ(own.rows(), theirs.rows());
    for (std::size_t row = 0; row < own.rows(); ++row) {
      for (const auto& [name, within] : {std::pair("x_cm", 1e-3), {"pad_length_cm", 1e-3}, {"half_width_cm", 1.0}})
        EXPECT_NEAR(own[name].number(row), theirs[name].number(row), within) << layout << " " << name << " " << row;
    }
    ok(fmt::format("geometry tpc --geometry {} -o rows.csv", shared(file)));
  }
}

}  // namespace
}  // namespace hitweave::test
