#include "hitweave/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "core/text.hpp"
#include "core/visit.hpp"
#include "hitweave/error.hpp"

namespace hitweave {
namespace {

constexpr std::size_t kAlignment = 64;

}  // namespace

std::string_view name_of(Type type) {
  constexpr std::array kNames{"int8",   "uint8", "int16",   "uint16",  "int32",
                              "uint32", "int64", "float32", "float64", "text"};
  return kNames.at(static_cast<std::size_t>(type));
}

std::size_t size_of(Type type) {
  return type == Type::text ? 0 : visit_type(type, []<class T>(std::type_identity<T>) { return sizeof(T); });
}

Column::Column(std::string name, Type type, Memory memory)
    : name_(std::move(name)), type_(type), memory_(std::move(memory)) {}

Column::Column(const Column& other) : Column(other.name_, other.type_) { append(other, 0, other.size_); }

Column::Column(Column&& other) noexcept
    : name_(std::move(other.name_)),
      type_(other.type_),
      memory_(std::move(other.memory_)),
      numbers_(std::exchange(other.numbers_, nullptr)),
      texts_(std::move(other.texts_)),
      size_(std::exchange(other.size_, 0)),
      capacity_(std::exchange(other.capacity_, 0)) {}

Column& Column::operator=(Column other) noexcept {
  std::swap(name_, other.name_);
  std::swap(type_, other.type_);
  std::swap(memory_, other.memory_);
  std::swap(numbers_, other.numbers_);
  std::swap(texts_, other.texts_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
  return *this;
}

Column::~Column() {
  if (numbers_ != nullptr) resource().deallocate(numbers_, capacity_ * size_of(type_), kAlignment);
}

std::pmr::memory_resource& Column::resource() const { return memory_ ? *memory_ : *std::pmr::new_delete_resource(); }

void Column::resize(std::size_t size) {
  if (type_ == Type::text) {
    texts_.resize(size);
    capacity_ = texts_.capacity();
  } else if (size > capacity_) {
    const std::size_t width = size_of(type_);
    const std::size_t capacity = std::max({size + size / 8, 2 * capacity_, std::size_t{64}});
    void* grown = resource().allocate(capacity * width, kAlignment);
    if (numbers_ != nullptr) {
      std::memcpy(grown, numbers_, size_ * width);
      resource().deallocate(numbers_, capacity_ * width, kAlignment);
    }
    numbers_ = grown;
    capacity_ = capacity;
  }
  size_ = size;
}

void Column::append(const Column& other, std::size_t first, std::size_t count) {
  other.require(type_);
  if (first > other.size_ || count > other.size_ - first)
    throw Error(fmt::format("column {} has too few rows", other.name_));
  const std::size_t end = size_;
  resize(end + count);
  visit_values(*this, [&]<class T>(std::span<T> own) {
    std::copy_n(other.values<T>().data() + first, count, own.data() + end);
  });
}

void Column::require(Type type) const {
  if (type != type_) throw InputError(fmt::format("column {} holds {}, not {}", name_, name_of(type_), name_of(type)));
}

double Column::number(std::size_t row) const {
  return visit_values(*this, [&]<class T>(std::span<const T> values) -> double {
    if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(values[row]);
    throw InputError(fmt::format("column {} holds text, not numbers", name_));
  });
}

std::int64_t Column::integer(std::size_t row) const {
  if (type_ == Type::int64) return values<std::int64_t>()[row];
  const double value = number(row);
  if (value != std::floor(value) || std::abs(value) > 0x1p53) {
    throw InputError(fmt::format("column {} holds {}, which is not a whole number", name_, value));
  }
  return static_cast<std::int64_t>(value);
}

void Table::resize(std::size_t rows) {
  for (Column& column : columns) column.resize(rows);
}

const Column* Table::find(std::string_view column) const {
  const auto found =
      std::find_if(columns.begin(), columns.end(), [&](const Column& own) { return own.name() == column; });
  return found == columns.end() ? nullptr : &*found;
}

const Column& Table::operator[](std::string_view column) const {
  if (const Column* found = find(column)) return *found;
  throw InputError(fmt::format("{} has no column {}; it has {}", name, column, listed(columns, &Column::name)));
}

Column& Table::operator[](std::string_view column) { return columns[&std::as_const(*this)[column] - columns.data()]; }

const Table* Tables::find(std::string_view table) const {
  const auto found = std::find_if(tables.begin(), tables.end(), [&](const Table& own) { return own.name == table; });
  return found == tables.end() ? nullptr : &*found;
}

const Table& Tables::operator[](std::string_view table) const {
  if (const Table* found = find(table)) return *found;
  throw InputError(fmt::format("there is no table {}, only {}", table, listed(tables, &Table::name)));
}

}  // namespace hitweave
