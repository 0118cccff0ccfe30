#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/forms.hpp"

namespace hitweave::test {

struct FuzzTarget {
  /// May refuse its input with an `InputError`. Anything else that it throws is a finding.
  std::function<void(std::string_view)> run;
  std::function<std::vector<std::string>()> seeds;
};

using FuzzTargets = std::map<std::string, FuzzTarget>;

FuzzTargets parser_targets();
FuzzTargets pipeline_targets();
FuzzTargets message_targets();

/// Reconstructs, and throws unless the result is sound.
const Tables& run_soundly(const Form& form, Reconstructor& reconstructor, const std::vector<HitRows>& events);

}  // namespace hitweave::test
