// Reconstructs one event with one muon of 2.55 GeV/c.

#include <cstdio>
#include <hitweave/ft.hpp>
#include <vector>

int main() {
  const std::vector<std::int32_t> straws{40,   184,  328,  471,  617,  761,  904,  1047,  1189,  1334,  1477,  1620,
                                         1767, 1910, 2053, 2196, 2357, 2550, 2739, 2931,  3125,  3317,  3506,  3698,
                                         3904, 4128, 4349, 4574, 4799, 5023, 5244, 5468,  5754,  6166,  6576,  6987,
                                         7404, 7815, 8224, 8635, 9043, 9455, 9864, 10276, 10693, 11104, 11513, 11924};
  const std::vector<float> radii_cm{
      0.0009F, 0.4128F, 0.4608F, 0.0337F, 0.4727F, 0.1043F, 0.2600F, 0.1983F, 0.2506F, 0.3216F, 0.3278F, 0.1006F,
      0.1371F, 0.2867F, 0.0070F, 0.4161F, 0.1393F, 0.4439F, 0.0452F, 0.3677F, 0.3828F, 0.0045F, 0.0824F, 0.2968F,
      0.0359F, 0.4490F, 0.4150F, 0.2073F, 0.0029F, 0.3684F, 0.1407F, 0.2088F, 0.1926F, 0.4720F, 0.0698F, 0.2046F,
      0.1489F, 0.1416F, 0.1297F, 0.1807F, 0.1730F, 0.1272F, 0.4465F, 0.2393F, 0.3433F, 0.0447F, 0.4944F, 0.1855F};
  const std::vector<std::uint32_t> event_offsets{0, static_cast<std::uint32_t>(straws.size())};

  try {
    hitweave::Conditions conditions = hitweave::ft::default_conditions();
    conditions.settings.set("beam.momentum_gev", 8.9);
    conditions.settings.set("material.mass_gev", 0.1057);
    hitweave::ft::Reconstructor reconstructor(conditions);

    const hitweave::Table& tracks = reconstructor.run({event_offsets, straws, radii_cm})["tracks"];
    const auto charges = tracks["charge"].values<std::int8_t>();
    const auto momenta = tracks["p_gev"].values<float>();
    for (std::size_t i = 0; i < tracks.rows(); ++i) std::printf("charge %d, p = %.2f GeV/c\n", charges[i], momenta[i]);
  } catch (const hitweave::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
