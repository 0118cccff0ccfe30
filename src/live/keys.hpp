#pragma once

// CURVE keys in a folder: NAME.public and NAME.secret, each with 40 characters of Z85.

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace hitweave::live {

/// Never replaces a key.
void make_keys(const std::filesystem::path& folder, const std::vector<std::string>& names);

struct ServerKeys {
  explicit ServerKeys(const std::filesystem::path& folder);

  /// In 32 bytes each.
  std::string secret;
  std::set<std::string> clients;
};

}  // namespace hitweave::live
