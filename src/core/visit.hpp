#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "hitweave/table.hpp"

namespace hitweave {

/// Calls `visitor(std::type_identity<T>{})` with the C++ type behind `type`.
template <class Visitor>
decltype(auto) visit_type(Type type, Visitor&& visitor) {
  switch (type) {
    case Type::int8:
      return visitor(std::type_identity<std::int8_t>{});
    case Type::uint8:
      return visitor(std::type_identity<std::uint8_t>{});
    case Type::int16:
      return visitor(std::type_identity<std::int16_t>{});
    case Type::uint16:
      return visitor(std::type_identity<std::uint16_t>{});
    case Type::int32:
      return visitor(std::type_identity<std::int32_t>{});
    case Type::uint32:
      return visitor(std::type_identity<std::uint32_t>{});
    case Type::int64:
      return visitor(std::type_identity<std::int64_t>{});
    case Type::float32:
      return visitor(std::type_identity<float>{});
    case Type::float64:
      return visitor(std::type_identity<double>{});
    case Type::text:
      break;
  }
  return visitor(std::type_identity<std::string>{});
}

/// Calls `visitor` with the column's values as a span of their own type.
template <class AnyColumn, class Visitor>
decltype(auto) visit_values(AnyColumn& column, Visitor&& visitor) {
  return visit_type(column.type(), [&]<class T>(std::type_identity<T>) -> decltype(auto) {
    return visitor(column.template values<T>());
  });
}

/// The type of numbers that `name_of` calls so. Any other name gives `text`.
inline Type type_named(std::string_view name) {
  auto type = Type::int8;
  while (type != Type::text && name != name_of(type)) type = static_cast<Type>(static_cast<int>(type) + 1);
  return type;
}

constexpr bool is_integer(Type type) { return type <= Type::int64; }

}  // namespace hitweave
