#pragma once

#include <memory>
#include <vector>

#include "compute/algorithm.hpp"
#include "core/schema.hpp"

namespace hitweave::tpc {

std::vector<ResultSpec> result_tables();

std::unique_ptr<compute::Algorithm> make_algorithm(const Conditions& conditions, compute::Device& device);

}  // namespace hitweave::tpc
