#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "hitweave/table.hpp"

namespace hitweave::test {

std::vector<double> numbers(const Column& column);

/// The same tables, columns, types and bytes.
testing::AssertionResult same_bits(const Tables& a, const Tables& b);

testing::AssertionResult all_finite(const Tables& tables);

}  // namespace hitweave::test
