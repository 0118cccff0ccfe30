#pragma once

#include <memory>
#include <vector>

#include "core/schema.hpp"
#include "hitweave/kernel/step.hpp"
#include "hitweave/reconstructor.hpp"

namespace hitweave::panda {

std::vector<ResultSpec> result_tables();

std::unique_ptr<compute::Step> make_step(const Conditions& conditions, compute::Device& device);

}  // namespace hitweave::panda
