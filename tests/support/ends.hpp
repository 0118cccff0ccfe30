#pragma once

#include <vector>

#include "core/keys.hpp"
#include "hitweave/pipeline.hpp"

namespace hitweave::test {

/// A batch, cut into so many smaller ones.
class PartsOf : public Source {
 public:
  PartsOf(const Batch& whole, std::size_t parts) : whole_(whole), parts_(parts) {}

  std::optional<Input> next() override {
    if (given_ == parts_) return std::nullopt;
    const bool is_stream = whole_.event_offsets.empty();
    const std::size_t size = is_stream ? whole_.columns.front().size : whole_.event_offsets.size() - 1;
    const std::size_t first = size * given_ / parts_;
    const std::size_t count = size * ++given_ / parts_ - first;
    if (!is_stream) return Input{{whole_.event_offsets.subspan(first, count + 1), whole_.columns}};
    const auto columns = std::make_shared<std::vector<ColumnView>>();
    for (const ColumnView& own : whole_.columns)
      columns->emplace_back(own.name, own.type, static_cast<const std::byte*>(own.data) + first * size_of(own.type),
                            count);
    return Input{{{}, *columns}, columns};
  }

 private:
  Batch whole_;
  std::size_t parts_, given_ = 0;
};

/// Puts all results under each other, as if they had come from one batch.
struct Joined : Sink {
  Tables tables;

  void take(Output output) override {
    append_rows(tables, output.tables);
    if (output.input.batch.event_offsets.empty()) sum_into_one_row(tables.tables.front());
  }
};

}  // namespace hitweave::test
