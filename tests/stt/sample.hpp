#pragma once

#include <map>
#include <string>
#include <vector>

#include "hitweave/stt.hpp"
#include "support/conditions.hpp"

namespace hitweave::test {

Conditions stt_conditions(const Changes& changes = {});

struct SttHit {
  int straw;
  double value;  // a radius in an event, a time in a stream
  std::int64_t particle = 0;
};
using SttHits = std::vector<SttHit>;

/// A stream is one event.
struct SttSample {
  std::vector<SttHits> events;
  Table particles;
  bool is_stream;
};

SttSample simulate_stt(int events, const Conditions& conditions = stt_conditions());
SttSample simulate_stream(int events, Changes changes = {});

Tables run_events(stt::Reconstructor& reconstructor, const std::vector<SttHits>& events);
Tables run_events(const std::vector<SttHits>& events, const Conditions& conditions = stt_conditions(),
                  const Options& options = {Backend::cpu});

/// Pushes pieces of these sizes in turn, over and over, and joins the results.
Tables run_stream(stt::Reconstructor& reconstructor, const SttHits& hits, const std::vector<std::size_t>& pieces);
Tables run_stream(const SttHits& hits, const Conditions& conditions = stt_conditions(),
                  const Options& options = {Backend::cpu});

std::map<std::string, double> quality_of(const SttSample& sample, const Conditions& conditions = stt_conditions());

}  // namespace hitweave::test
