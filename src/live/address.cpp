#include "live/address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <charconv>
#include <cstdint>

#include "core/text.hpp"
#include "hitweave/error.hpp"

namespace hitweave::live {

Address::Address(const std::string& text) {
  if (text.starts_with("ipc://") && text.size() > 6) {
    path = text.substr(6);
    return;
  }
  const std::string rest = text.starts_with("tcp://") ? text.substr(6) : text;
  const std::size_t colon = rest.rfind(':');
  host = colon == std::string::npos ? "localhost" : rest.substr(0, colon);
  if (host == "localhost") host = "127.0.0.1";
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::string digits = rest.substr(colon + 1);
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const bool has_port = digits == "*" || (error == std::errc{} && end == digits.data() + digits.size());
  if (!has_port || host.empty() || host.find('/') != std::string::npos)
    throw InputError(
        fmt::format("an address is tcp://HOST:PORT, a port on loopback, or ipc://PATH; not {}", shown(text)));
  port = number;
}

bool Address::is_local() const {
  in_addr four{};
  in6_addr six{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return host.empty() || (inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

std::string Address::endpoint() const {
  return host.empty() ? "ipc://" + path : fmt::format("tcp://{}:{}", bracketed_host(), port);
}

}  // namespace hitweave::live
