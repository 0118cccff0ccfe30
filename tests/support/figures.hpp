#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

namespace hitweave::test {

/// What `hitweave evaluate --json` printed. A figure that is absent or null throws and so fails the test, where the
/// JSON value itself would pass as less than any number.
class Figures {
 public:
  explicit Figures(nlohmann::json document) : document_(std::move(document)) {}

  double operator[](const std::string& name) const { return document_.at(name).get<double>(); }

 private:
  nlohmann::json document_;
};

}  // namespace hitweave::test
