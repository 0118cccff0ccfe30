// An input is a byte that picks the settings, and then rows: a byte that is 255 where an event begins, and the values.

#include <cstring>

#include "core/visit.hpp"
#include "fuzz/targets.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

constexpr char kNewEvent = '\xFF';

std::string packed(const Form& form, std::size_t variant, const std::vector<HitRows>& events) {
  std::string bytes(1, static_cast<char>(variant));
  for (const HitRows& rows : events) {
    const Table hits = form.batch_of({rows}).hits;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      bytes += row == 0 ? kNewEvent : '\0';
      for (const Column& column : hits.columns) {
        const std::size_t width = size_of(column.type());
        bytes.append(static_cast<const char*>(column.data()) + row * width, width);
      }
    }
  }
  return bytes;
}

std::vector<HitRows> unpacked(const Form& form, std::string_view bytes) {
  std::size_t width = 1;
  for (const Column& column : form.columns.columns) width += size_of(column.type());
  std::vector<HitRows> events(1);
  while (bytes.size() >= width) {
    if (bytes.front() == kNewEvent && !form.is_stream()) events.emplace_back();
    bytes.remove_prefix(1);
    double* next = events.back().emplace_back().data();
    for (const Column& column : form.columns.columns) {
      visit_type(column.type(), [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_arithmetic_v<T>) {
          T value;
          std::memcpy(&value, bytes.data(), sizeof value);
          *next++ = static_cast<double>(value);
          bytes.remove_prefix(sizeof value);
        }
      });
    }
  }
  return events;
}

/// The reconstructors live on from input to input, so anything stale shows as a difference between the two.
FuzzTarget target_for(const Form& form) {
  const auto kept = std::make_shared<std::map<std::pair<std::size_t, Isa>, Reconstructor>>();
  const auto run = [&form, kept](std::string_view bytes) {
    if (bytes.empty()) return;
    const std::size_t variant = static_cast<std::uint8_t>(bytes.front()) % form.variants.size();
    const std::vector<HitRows> events = unpacked(form, bytes.substr(1));
    const auto reconstructor = [&](Isa isa) -> Reconstructor& {
      const std::pair key{variant, isa};
      if (!kept->contains(key))
        kept->try_emplace(key, form.detector->name, form.conditions(variant), Options{Backend::cpu, 0, 1, isa});
      return kept->at(key);
    };
    const Tables& widest = run_soundly(form, reconstructor(Isa::automatic), events);
    const auto same = same_bits(widest, reconstructor(Isa::scalar).run(form.batch_of(events).view()));
    if (!same) throw std::logic_error(same.message());
  };
  const auto seeds = [&form] {
    std::vector<std::string> all;
    for (std::size_t seed = 0; seed < 12; ++seed)
      all.push_back(packed(form, seed, form.simulate(seed, form.is_stream() ? 2 + 3 * static_cast<int>(seed) : 1)));
    return all;
  };
  return {run, seeds};
}

}  // namespace

const Tables& run_soundly(const Form& form, Reconstructor& reconstructor, const std::vector<HitRows>& events) {
  const Tables& result = reconstructor.run(form.batch_of(events).view());
  if (const std::string fault = form.fault_in(result, events); !fault.empty()) throw std::logic_error(fault);
  return result;
}

FuzzTargets pipeline_targets() {
  FuzzTargets targets;
  for (const Form& form : all_forms()) targets[form.name] = target_for(form);
  return targets;
}

}  // namespace hitweave::test
