// What holds for any input. RC_PARAMS="seed=7 max_success=1000" searches further than the tests' own seed does.

#include <rapidcheck.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "core/keys.hpp"
#include "core/visit.hpp"
#include "hitweave/kernel/step.hpp"
#include "support/on_form.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

using Events = std::vector<HitRows>;

/// RapidCheck's ranges otherwise start narrow, and a short run would never see their upper ends.
template <class Number>
Number any_below(Number end, const char* name) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(0, end)).as(name);
}

double wild_value(Type type, std::mt19937& random) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::array reals{std::nan(""), kInfinity, -kInfinity, -0.0, 1e-42, 3e38, -3e38, -999.0, 9e5};
  const std::array wholes{0.0, 1.0, 65535.0, 65536.0, 0x1p31 - 1, -1.0, -0x1p31};
  if (!is_integer(type)) return reals.at(random() % reals.size());
  return wholes.at(random() % (type == Type::uint32 ? 5 : wholes.size()));
}

/// Loses, repeats, mixes and spoils some hits, which also makes ties.
void damage(const Table& columns, HitRows& rows, int percent, std::mt19937& random) {
  for (std::size_t turn = rows.size() * percent / 100; turn > 0 && !rows.empty(); --turn) {
    const auto at = rows.begin() + static_cast<std::ptrdiff_t>(random() % rows.size());
    const std::size_t column = random() % columns.columns.size();
    const unsigned kind = random() % 4;
    if (kind == 0) rows.erase(at);
    if (kind == 1) rows.insert(at, HitRow(*at));
    if (kind == 2) at->at(column) = rows[random() % rows.size()].at(column);
    if (kind == 3) at->at(column) = wild_value(columns.columns[column].type(), random);
  }
}

/// Fewer would be one slice, and so one thread's.
constexpr std::size_t kRowsForThreads = 20000;
constexpr std::size_t kStreamRowsForThreads = 70000;

/// Copies of a short stream, each later than the one before.
HitRows end_to_end(const HitRows& once) {
  constexpr double kPeriodNs = 120000;
  HitRows rows;
  for (int copy = 0; rows.size() < kStreamRowsForThreads; ++copy) {
    for (const HitRow& hit : once) rows.push_back({hit[0], hit[1] + copy * kPeriodNs});
  }
  return rows;
}

/// Puts a digest of the hits' values in the place of their positions, which a shuffle changes.
Tables with_hits_by_value(const Form& form, const Tables& result, const Events& events) {
  Tables keyed = with_keys(result, form.detector->result, {"", {form.batch_of(events).numbers}});
  const auto names_hits =
      std::ranges::find_if(keyed.tables, [](const Table& own) { return own.find("hit") != nullptr; });
  if (names_hits == keyed.tables.end()) return keyed;
  Table& used = *names_hits;
  std::vector<double> digests;
  for (std::size_t row = 0; row < used.rows(); ++row) {
    const HitRow& hit = events[used["event"].integer(row)][used["hit"].integer(row)];
    digests.push_back(std::accumulate(hit.begin(), hit.end(), 0.0, [](double sum, double x) { return 1e3 * sum + x; }));
  }
  used["hit"] = Column("hit", digests);
  return keyed;
}

class Properties : public OnForm {
 protected:
  template <class Property>
  void check(Property property) {
    EXPECT_TRUE(rc::check(property));
  }

  Events any_events() {
    const auto seed = any_below<std::uint32_t>(1 << 30, "seed");
    Events events = form().simulate(seed, (1 + any_below(6, "events")) * (form().is_stream() ? 30 : 1));
    const int percent = *rc::gen::element(0, 2, 10, 50).as("damage");
    random_.seed(seed);
    for (HitRows& rows : events) damage(form().columns, rows, percent, random_);
    if (!form().is_stream() && percent > 0) events.emplace(events.begin() + (seed % 2));
    return events;
  }

  /// With one of the form's variants of the settings.
  Reconstructor& any_reconstructor() {
    const std::size_t variant = any_below(form().variants.size(), "variant");
    if (!kept_.contains(variant)) kept_.emplace(variant, on_cpu({}, variant));
    return kept_.at(variant);
  }

  static void assert_same(const Tables& a, const Tables& b) {
    const testing::AssertionResult same = same_bits(a, b);
    if (!same) RC_FAIL(same.message());
  }

  std::mt19937 random_;

 private:
  std::map<std::size_t, Reconstructor> kept_;
};
HITWEAVE_ON_EVERY_FORM(Properties);

TEST_P(Properties, EveryIndexIsValidAndEveryValueFinite) {
  std::size_t found = 0;
  check([&] {
    const Events events = any_events();
    const Tables result = run(any_reconstructor(), events);
    RC_ASSERT(form().fault_in(result, events) == "");
    found += result.tables.at(1).rows();
  });
  EXPECT_GT(found, 0);
}

TEST_P(Properties, ThatHoldsAtTheEndsOfEverySettingsRange) {
  check([&] {
    Conditions conditions = form().conditions();
    for (const Setting& setting : form().detector->settings) {
      if (setting.highest == std::numeric_limits<double>::max() || setting.key.ends_with("_ns")) continue;
      const int choice = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 8)).as(setting.key);
      if (choice >= 6) conditions.settings.set(setting.key, choice == 6 ? setting.lowest : setting.highest);
    }
    const Events events = any_events();
    try {
      Reconstructor reconstructor(form().detector->name, conditions, {Backend::cpu});
      RC_ASSERT(form().fault_in(run(reconstructor, events), events) == "");
    } catch (const InputError& refusal) {
      RC_DISCARD(refusal.what());
    }
  });
}

struct SliceCounter : compute::Step {
  explicit SliceCounter(std::atomic<int>& counter) : slices(counter) {}
  void declare(compute::Slice& /*slice*/) const override {}
  void enqueue(compute::Queue& /*queue*/, compute::Slice& /*slice*/) const override { ++slices; }
  std::atomic<int>& slices;
};

TEST_P(Properties, ThreadsLanesAndMemoryChangeNothing) {
  Reconstructor plain = on_cpu({.threads = 1, .isa = Isa::scalar});
  check([&] {
    Events events = any_events();
    if (form().is_stream()) events.front() = end_to_end(events.front());
    Tables expected = run(plain, events);
    const std::size_t rows = form().batch_of(events).hits.rows();
    RC_PRE(rows > std::size_t{0});
    const Events first = events;
    const Tables once = expected;
    for (std::size_t held = rows; held < kRowsForThreads; held += rows) {
      events.insert(events.end(), first.begin(), first.end());
      append_rows(expected, once);
    }

    const std::size_t megabytes = (form().is_stream() ? 64 : 6) << any_below(4, "doublings of memory");
    std::atomic<int> slices = 0;
    Reconstructor other =
        on_cpu({.threads = 2 + any_below(3, "threads"),
                .memory_bytes = megabytes << 20,
                .steps = {[&](compute::Device& /*device*/) { return std::make_unique<SliceCounter>(slices); }}});
    assert_same(run(other, events), expected);
    RC_ASSERT(slices.load() >= 2);
  });
}

/// A stream is cut anywhere, and events between them.
TEST_P(Properties, CutsAndNeighboursChangeNothing) {
  check([&] {
    const Events events = any_events();
    Reconstructor& reconstructor = any_reconstructor();
    Tables joined;
    if (form().is_stream()) {
      const HitRows& hits = events.front();
      const std::size_t longest = std::size_t{4} << any_below(12, "doublings of a piece");
      for (auto next = hits.begin(), end = next; next != hits.end(); next = end) {
        end += std::min(static_cast<std::ptrdiff_t>(random_() % longest), hits.end() - next);
        append_rows(joined, reconstructor.push(form().batch_of({{next, end}}).view().columns));
      }
      append_rows(joined, reconstructor.finish());
      sum_into_one_row(joined.tables.front());
    } else {
      for (auto next = events.begin(), end = next; next != events.end(); next = end) {
        end += std::min(static_cast<std::ptrdiff_t>(random_() % 3), events.end() - next);
        append_rows(joined, run(reconstructor, {next, end}));
      }
    }
    assert_same(joined, run(reconstructor, events));
  });
}

/// Raw banks and streams have an order, and their detectors' own tests vary it as far as it may.
using Tabular = Properties;
INSTANTIATE_TEST_SUITE_P(OnForm, Tabular,
                         testing::Values(form_named("ft"), form_named("stt"), form_named("straws"), form_named("velo"),
                                         form_named("velo_hits"), form_named("pf"), form_named("tpc")),
                         testing::PrintToStringParamName());

TEST_P(Tabular, TheOrderOfHitsChangesNothing) {
  check([&] {
    const Events events = any_events();
    Events shuffled = events;
    for (HitRows& rows : shuffled) std::shuffle(rows.begin(), rows.end(), random_);
    Reconstructor& reconstructor = any_reconstructor();
    assert_same(with_hits_by_value(form(), run(reconstructor, shuffled), shuffled),
                with_hits_by_value(form(), run(reconstructor, events), events));
  });
}

}  // namespace
}  // namespace hitweave::test
