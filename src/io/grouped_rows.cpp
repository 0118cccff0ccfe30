#include "io/grouped_rows.hpp"

#include <algorithm>
#include <numeric>

#include "core/visit.hpp"

namespace hitweave::io {
namespace {

class GroupedRows : public TableReader {
 public:
  GroupedRows(TableReader& reader, const Path& file)
      : origin_(file.string()), whole_(read_rest(reader, origin_)), order_(whole_.rows()) {
    shape_ = reader.shape();
    notices_ = reader.notices();
    std::iota(order_.begin(), order_.end(), 0);
    for (const char* key : {"event", "run"}) {
      if (whole_.find(key) == nullptr) continue;
      const std::span<std::int64_t> numbers = whole_[key].values<std::int64_t>();
      std::stable_sort(order_.begin(), order_.end(),
                       [&](std::size_t a, std::size_t b) { return numbers[a] < numbers[b]; });
    }
  }

  std::size_t read(Table& table, std::size_t max_rows) override {
    table.resize(std::min(max_rows, order_.size() - given_));
    for (Column& column : table.columns) {
      visit_values(column, [&]<class T>(std::span<T> values) {
        const std::span<T> all = whole_[column.name()].template values<T>();
        for (std::size_t row = 0; row < values.size(); ++row) values[row] = all[order_[given_ + row]];
      });
    }
    given_ += table.rows();
    return table.rows();
  }

  [[nodiscard]] std::string where(std::size_t /*row*/) const override { return origin_; }
  [[nodiscard]] double share_read() const override {
    return static_cast<double>(given_) / static_cast<double>(std::max<std::size_t>(order_.size(), 1));
  }

 private:
  std::string origin_;
  Table whole_;
  std::vector<std::size_t> order_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> with_rows_grouped(std::unique_ptr<TableReader> reader, const Path& file) {
  return std::make_unique<GroupedRows>(*reader, file);
}

}  // namespace hitweave::io
