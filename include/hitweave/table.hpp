#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace hitweave {

enum class Type : std::uint8_t { int8, uint8, int16, uint16, int32, uint32, int64, float32, float64, text };

template <class T>
constexpr Type type_of() {
  if constexpr (std::is_same_v<T, std::int8_t>) return Type::int8;
  if constexpr (std::is_same_v<T, std::uint8_t>) return Type::uint8;
  if constexpr (std::is_same_v<T, std::int16_t>) return Type::int16;
  if constexpr (std::is_same_v<T, std::uint16_t>) return Type::uint16;
  if constexpr (std::is_same_v<T, std::int32_t>) return Type::int32;
  if constexpr (std::is_same_v<T, std::uint32_t>) return Type::uint32;
  if constexpr (std::is_same_v<T, std::int64_t>) return Type::int64;
  if constexpr (std::is_same_v<T, float>) return Type::float32;
  if constexpr (std::is_same_v<T, double>) return Type::float64;
  return Type::text;
}

std::string_view name_of(Type type);

/// Bytes per value; 0 for text.
std::size_t size_of(Type type);

/// Where a column keeps its values. Null is the ordinary heap.
using Memory = std::shared_ptr<std::pmr::memory_resource>;

/// A named array of one type. Shrinking keeps the storage, so a reused column stops allocating.
class Column {
 public:
  Column(std::string name, Type type, Memory memory = nullptr);

  template <class T>
  Column(std::string name, const std::vector<T>& values) : Column(std::move(name), type_of<T>()) {
    for (const T& value : values) push_back(value);
  }

  /// A copy lives on the ordinary heap.
  Column(const Column& other);
  Column(Column&& other) noexcept;
  Column& operator=(Column other) noexcept;
  ~Column();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// Keeps the values that fit. New numbers are not initialised.
  void resize(std::size_t size);

  /// Adds `count` rows of a column of the same type, from row `first` on.
  void append(const Column& other, std::size_t first, std::size_t count);

  /// Throws unless `T` is the column's type; text is `std::string`.
  template <class T>
  [[nodiscard]] std::span<T> values() {
    require(type_of<T>());
    return {static_cast<T*>(data()), size_};
  }
  template <class T>
  [[nodiscard]] std::span<const T> values() const {
    require(type_of<T>());
    return {static_cast<const T*>(data()), size_};
  }

  template <class T>
  void push_back(const T& value) {
    require(type_of<T>());
    resize(size_ + 1);
    static_cast<T*>(data())[size_ - 1] = value;
  }

  /// One value of any numeric type, converted.
  [[nodiscard]] double number(std::size_t row) const;
  [[nodiscard]] std::int64_t integer(std::size_t row) const;

  [[nodiscard]] void* data() { return type_ == Type::text ? texts_.data() : numbers_; }
  [[nodiscard]] const void* data() const { return type_ == Type::text ? texts_.data() : numbers_; }

 private:
  void require(Type type) const;
  [[nodiscard]] std::pmr::memory_resource& resource() const;

  std::string name_;
  Type type_;
  Memory memory_;
  void* numbers_ = nullptr;
  std::vector<std::string> texts_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Columns of equal length.
struct Table {
  std::string name;
  std::vector<Column> columns;

  [[nodiscard]] std::size_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
  void resize(std::size_t rows);

  /// Null if there is no such column.
  [[nodiscard]] const Column* find(std::string_view column) const;

  /// Throws, listing the columns, if there is no such column.
  [[nodiscard]] const Column& operator[](std::string_view column) const;
  [[nodiscard]] Column& operator[](std::string_view column);
};

/// A set of tables, such as the result of a batch.
struct Tables {
  std::vector<Table> tables;

  [[nodiscard]] const Table* find(std::string_view table) const;
  [[nodiscard]] const Table& operator[](std::string_view table) const;
};

}  // namespace hitweave
