#pragma once

#include <string_view>

namespace hitweave {

/// The names of a detector's tables and counts: on its own as `tracks` and `n_hits`, and as a part of a larger one as
/// `ft_tracks` and `n_ft_hits`.
struct PartNames {
  std::string_view part = {};

  /// The result lasts to the end of the program.
  [[nodiscard]] const char* operator()(std::string_view name) const;
};

}  // namespace hitweave
