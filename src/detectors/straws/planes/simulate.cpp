#include "detectors/straws/planes/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "detectors/straws/planes/build_model.hpp"
#include "detectors/straws/signals.hpp"
#include "detectors/straws/tables.hpp"

namespace hitweave::straws::planes {
namespace {

/// t(r) for a gas in which electrons slow down toward the wall, unless `drift.curve` has another.
math::Curve time_of_radius(const Conditions& conditions, double straw_radius) {
  constexpr double kLongestNsPerCm = 360;
  constexpr int kSteps = 50;
  if (const std::optional<math::Curve> given = load_drift_curve(conditions, straw_radius)) return {given->y, given->x};
  math::Curve curve;
  for (int step = 0; step <= kSteps * 5 / 4; ++step) {
    const double share = static_cast<double>(step) / kSteps;
    curve.x.push_back(share * straw_radius);
    curve.y.push_back(kLongestNsPerCm * straw_radius * share * (1 + 2 * share) / 3);
  }
  return curve;
}

/// The stand as it really is: that of the conditions, with the flaws of `simulate.flaws`.
class Stand : public Exposure {
 public:
  explicit Stand(const Conditions& conditions)
      : geometry_(load_geometry(conditions)),
        channels_(load_channels(conditions, geometry_.ids())),
        efficiency_(conditions.settings.number("simulate.efficiency")),
        noise_(conditions.settings.number("simulate.noise")),
        is_timed_(conditions.settings.flag("simulate.drift_times")) {
    for (const WirePlane& layer : geometry_.layers)
      responses_.push_back({resolution_of(conditions, layer.radius), time_of_radius(conditions, layer.radius)});
    add_flaws(conditions.settings.number("simulate.flaws"), conditions.settings.integer("simulate.flaws_seed"));
  }

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  [[nodiscard]] std::vector<Column> truth_columns() const override {
    std::vector<Column> columns{{"n_hits", Type::int32}, {"n_layers", Type::int32}, {"findable", Type::int32}};
    for (const char* name : {"z_cm", "x_cm", "y_cm", "tx", "ty"}) columns.emplace_back(name, Type::float64);
    return columns;
  }

  void expose(const Collision& collision, math::Random& random, std::vector<Signal>& signals,
              Table& particles) const override {
    std::vector<Particle> shot;
    Answers answers;
    for (int i = 0; i < collision.n_particles; ++i)
      cross(shot.emplace_back(collision.particle(i)), i + 1, random, answers);
    add_noise(random, answers);
    std::vector<std::multiset<std::size_t>> layers(shot.size() + 1);
    for (const auto& [id, answer] : answers) {
      if (channels_.masked.contains(id)) continue;
      const double time = std::round(100 * (answer.time + channels_.time_offset(id))) / 100;
      signals.push_back({collision.number, id, answer.radius, time, 0, answer.particle});
      layers[answer.particle].insert(answer.layer);
    }
    for (int i = 0; i < collision.n_particles; ++i) {
      if (!layers[i + 1].empty()) add_truth(shot[i], layers[i + 1], Beam().begin_row(collision, i + 1, particles));
    }
  }

 private:
  struct Response {
    math::Curve sigma_of_radius, time_of_radius;
  };
  struct Answer {
    double radius, time;
    int particle;
    std::size_t layer;
  };
  using Answers = std::map<int, Answer>;

  /// The first electrons stop a straw's clock.
  static void offer(Answers& answers, int id, const Answer& answer) {
    const auto [earlier, is_new] = answers.try_emplace(id, answer);
    if (answer.time < earlier->second.time) earlier->second = answer;
  }

  void add_flaws(double size, std::int64_t seed) {
    constexpr double kShiftCm = 0.05, kTurnRad = 0.001;
    constexpr double kDelayNs = 300, kOfBoardNs = 5, kOfStrawNs = 1;
    constexpr double kDeadShare = 0.01, kHotShare = 0.002;
    constexpr std::size_t kStrawsOnBoard = 16;
    math::Random random(~seed, 0);
    for (std::size_t index = 0; size > 0 && index < geometry_.layers.size(); ++index) {
      WirePlane& layer = geometry_.layers[index];
      const double shift = size * kShiftCm * random.normal();
      const double turn = size * kTurnRad * random.normal();
      double of_board = 0;
      for (std::size_t place = 0; place < layer.wires.size(); ++place) {
        Wire& wire = layer.wires[place];
        wire.u += shift;
        wire.lean += turn;
        if (place % kStrawsOnBoard == 0) of_board = kOfBoardNs * random.normal();
        channels_.time_offsets[wire.id] += size * (kDelayNs + of_board + kOfStrawNs * random.normal());
        if (random.chance(size * kDeadShare)) channels_.masked.insert(wire.id);
        if (random.chance(size * kHotShare)) hot_.emplace_back(index, wire.id);
      }
    }
  }

  void cross(const Particle& particle, int number, math::Random& random, Answers& answers) const {
    for (std::size_t index = 0; index < geometry_.layers.size(); ++index) {
      const WirePlane& layer = geometry_.layers[index];
      const Vector3 point = layer.crossed_at(particle.position, particle.direction);
      const double u = math::dot(point, layer.across);
      const double v = math::dot(math::plus(point, -1, layer.centre), layer.along);
      const double slope = math::dot(particle.direction, layer.across) / math::dot(particle.direction, layer.normal);
      const double secant = std::sqrt(1 + slope * slope);
      const double reach = 3 * layer.radius * secant;
      for (auto wire = std::ranges::partition_point(layer.wires, [&](const Wire& own) { return own.u < u - reach; });
           wire != layer.wires.end() && wire->u < u + reach; ++wire) {
        const double distance = std::abs(u - wire->u - wire->lean * v + wire->depth * slope) / secant;
        if (distance > layer.radius || v < wire->v_low || v > wire->v_high || !random.chance(efficiency_)) continue;
        const Response& response = responses_[index];
        const double radius = std::abs(distance + response.sigma_of_radius(distance) * random.normal());
        offer(answers, wire->id, {radius, response.time_of_radius(radius), number, index});
      }
    }
  }

  void add_noise(math::Random& random, Answers& answers) const {
    constexpr double kHotChance = 0.3;
    constexpr double kBeyondDrift = 0.5;  // of the longest drift: the window that times are recorded in
    const auto fire = [&](std::size_t index, int id) {
      const double radius = random.uniform(0, geometry_.layers[index].radius);
      const math::Curve& drift = responses_[index].time_of_radius;
      const double any_time = drift(geometry_.layers[index].radius) * random.uniform(-kBeyondDrift, 1 + kBeyondDrift);
      offer(answers, id, {radius, is_timed_ ? any_time : drift(radius), 0, index});
    };
    for (std::size_t index = 0; noise_ > 0 && index < geometry_.layers.size(); ++index) {
      const std::vector<Wire>& wires = geometry_.layers[index].wires;
      const auto quiet = [&] { return noise_ < 1 ? std::floor(random.exponential() / -math::log(1 - noise_)) : 0.0; };
      // NOLINTNEXTLINE(clang-analyzer-security.FloatLoopCounter): a whole number that may be too large for an integer
      for (double place = quiet(); place < static_cast<double>(wires.size()); place += 1 + quiet())
        fire(index, wires[static_cast<std::size_t>(place)].id);
    }
    for (const auto& [index, id] : hot_) {
      if (random.chance(kHotChance)) fire(index, id);
    }
  }

  void add_truth(const Particle& particle, const std::multiset<std::size_t>& layers,
                 std::vector<Column>::iterator column) const {
    const std::size_t distinct = std::set(layers.begin(), layers.end()).size();
    for (const std::size_t value : {layers.size(), distinct, std::size_t{4 * distinct >= 3 * geometry_.layers.size()}})
      (column++)->push_back(static_cast<int>(value));
    const Vector3 point = math::plus(geometry_.origin, 1, geometry_.in_drawing(particle.position));
    const Vector3 direction = geometry_.in_drawing(particle.direction);
    for (const double value : {point[2], point[0], point[1], direction[0] / direction[2], direction[1] / direction[2]})
      (column++)->push_back(value);
  }

  Geometry geometry_;
  Channels channels_;
  std::vector<Response> responses_;  // by layer
  std::vector<std::pair<std::size_t, int>> hot_;
  double efficiency_, noise_;
  bool is_timed_;
};

}  // namespace

std::unique_ptr<Simulator> make_simulator(const Conditions& conditions) {
  const Settings& settings = conditions.settings;
  auto stand = std::make_unique<Stand>(conditions);
  double half_width = HUGE_VAL;
  for (const WirePlane& layer : stand->geometry().layers)
    half_width = std::min(half_width, (layer.wires.back().u - layer.wires.front().u) / 2 + layer.radius);
  const double spot = settings.number("simulate.spot") * half_width;
  const double slope = settings.number("simulate.max_slope");
  // A projection's tracks are simulated in it, so that their truth can be compared.
  const double along = stand->geometry().is_projection ? 0 : 1;
  const Gun gun = [=](math::Random& random) {
    return Particle{{random.uniform(-spot, spot), along * random.uniform(-spot, spot), 0},
                    {random.uniform(-slope, slope), along * random.uniform(-slope, slope), 1},
                    0,
                    0,
                    0};
  };
  return simulator_of(settings, Beam(), std::move(stand), gun, settings.flag("simulate.drift_times"));
}

}  // namespace hitweave::straws::planes
