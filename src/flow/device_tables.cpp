#include "flow/device_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"

namespace hitweave {
namespace {

/// Brings parts of a finished result to the host, on a queue of its own.
class Download {
 public:
  explicit Download(const DeviceTables::Contents& contents)
      : contents_(contents), selection_(contents.device->select()), counts_(contents.row_counts.size()) {
    contents.fence->wait();
    queue_ = contents.device->make_queue();
    queue_->copy(counts_.data(), contents.row_counts.data(), contents.row_counts.size_bytes());
    queue_->wait();
    if (counts_.front() != 0)
      throw InputError("event_offsets on the device must begin at 0, not decrease, and end within the columns");
  }

  [[nodiscard]] std::size_t rows(const DeviceTable& table) const {
    return counts_[table.rows - contents_.row_counts.data()];
  }

  [[nodiscard]] Tables copy_of(const Tables& shape, const DeviceTables& result) const {
    Tables tables = flow::empty_like(shape, contents_.host_memory);
    for (Table& table : tables.tables) {
      const DeviceTable& own = result[table.name];
      table.resize(rows(own));
      for (Column& column : table.columns)
        queue_->copy(column.data(), own[column.name()].data, column.size() * size_of(column.type()));
    }
    queue_->wait();
    return tables;
  }

 private:
  const DeviceTables::Contents& contents_;
  std::shared_ptr<void> selection_;
  std::vector<int> counts_;
  std::unique_ptr<compute::Queue> queue_;
};

}  // namespace

const ColumnView& DeviceTable::operator[](std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &ColumnView::name);
  if (found != columns.end()) return *found;
  throw InputError(fmt::format("{} has no column {}; it has {}", name, column, listed(columns, &ColumnView::name)));
}

const void* DeviceTable::data(std::string_view column, Type type) const {
  const ColumnView& own = (*this)[column];
  if (own.type == type) return own.data;
  throw InputError(fmt::format("column {} holds {}, not {}", column, name_of(own.type), name_of(type)));
}

const std::vector<DeviceTable>& DeviceTables::tables() const { return contents_->tables; }
const DeviceInfo& DeviceTables::device() const { return contents_->device->info(); }
const int* DeviceTables::is_refused() const { return contents_->row_counts.data(); }

const DeviceTable& DeviceTables::operator[](std::string_view table) const {
  const auto found = std::ranges::find(tables(), table, &DeviceTable::name);
  if (found != tables().end()) return *found;
  throw InputError(fmt::format("there is no table {}, only {}", table, listed(tables(), &DeviceTable::name)));
}

void DeviceTables::wait() const { contents_->fence->wait(); }

std::size_t DeviceTables::rows(std::string_view table) const { return Download(*contents_).rows((*this)[table]); }

Tables DeviceTables::download() const { return Download(*contents_).copy_of(contents_->plan->shape, *this); }

HealthMonitor DeviceTables::judge() const {
  HealthMonitor monitor = contents_->plan->unused_monitor;
  monitor.add(Download(*contents_).copy_of(contents_->plan->judged, *this));
  return monitor;
}

}  // namespace hitweave
