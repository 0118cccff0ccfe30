#pragma once

#include <gtest/gtest.h>

#include "support/forms.hpp"

namespace hitweave::test {

/// Runs for every form of input of every detector.
class OnForm : public testing::TestWithParam<Form> {
 protected:
  [[nodiscard]] static const Form& form() { return GetParam(); }

  [[nodiscard]] static Reconstructor on_cpu(Options options = {}, std::size_t variant = 0) {
    options.backend = Backend::cpu;
    return {form().detector->name, form().conditions(variant), options};
  }

  static Tables run(Reconstructor& reconstructor, const std::vector<HitRows>& events) {
    return reconstructor.run(form().batch_of(events).view());
  }
};

#define HITWEAVE_ON_EVERY_FORM(Suite) \
  INSTANTIATE_TEST_SUITE_P(OnForm, Suite, testing::ValuesIn(all_forms()), testing::PrintToStringParamName())

}  // namespace hitweave::test
