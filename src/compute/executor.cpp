#include "compute/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "compute/stage_clock.hpp"

namespace hitweave::compute {
namespace {

/// Kernels index their buffers with 32 bits.
constexpr std::size_t kMaxSliceHits = 1 << 25;

std::size_t default_cap(const Device& device) {
  const bool known = !device.runs_on_host() && device.info().memory_bytes > 0;
  return known ? device.info().memory_bytes / 2 : std::numeric_limits<std::size_t>::max();
}

}  // namespace

Executor::Executor(Device& device, const Algorithm& algorithm, Tables shape, const Options& options)
    : device_(device),
      algorithm_(&algorithm),
      memory_cap_(options.memory_bytes > 0 ? options.memory_bytes : default_cap(device)),
      shape_(std::move(shape)),
      result_(empty_result()) {}

Tables Executor::empty_result() const {
  const Memory memory = device_.host_memory();
  Tables result;
  for (const Table& table : shape_.tables) {
    Table& own = result.tables.emplace_back(Table{table.name, {}});
    for (const Column& column : table.columns) own.columns.emplace_back(column.name(), column.type(), memory);
  }
  return result;
}

Tables Executor::take_result(Tables spare) {
  const auto is_alike = [](const Table& a, const Table& b) {
    return a.name == b.name && std::ranges::equal(a.columns, b.columns, [](const Column& own, const Column& other) {
             return own.name() == other.name() && own.type() == other.type();
           });
  };
  if (!std::ranges::equal(spare.tables, shape_.tables, is_alike)) spare = empty_result();
  for (Table& table : spare.tables) table.resize(0);
  return std::exchange(result_, std::move(spare));
}

void Executor::add_workers(std::size_t workers, std::size_t parcels) {
  const Memory memory = device_.host_memory();
  for (std::size_t i = 0; i < workers; ++i) workers_.push_back({Arena(device_), device_.make_stream()});
  for (std::size_t i = 0; i < parcels; ++i) {
    parcels_.push_back({Arena(device_),
                        {},
                        {"offsets", Type::uint32, memory},
                        {"clocks", Type::float64, memory},
                        {"rows", Type::int32, memory}});
    parcels_.back().row_counts.resize(shape_.tables.size());
  }
}

std::size_t Executor::bytes_held() const {
  std::size_t bytes = 0;
  for (const Worker& worker : workers_) bytes += worker.scratch.bytes_held();
  for (const Parcel& parcel : parcels_) bytes += parcel.memory.bytes_held();
  return bytes;
}

Timeline::Sizes Executor::stream_sizes(std::size_t piece_hits) const {
  constexpr std::size_t kMaxStretchHits = 1 << 23;
  const Footprint footprint = algorithm_->stream_rules().footprint;
  // A parcel holds only results, which are a small part of the footprint.
  const std::size_t share = memory_cap_ / (workers_.size() + parcels_.size() / 16) / 2;
  const std::size_t room = share - std::min(share, footprint.per_slice);
  return {stretch_hits(piece_hits), std::min(room / footprint.per_hit, kMaxStretchHits)};
}

std::span<const Portion> Executor::cut(const Batch& batch) {
  const std::span<const std::uint32_t> offsets = batch.event_offsets;
  const Footprint footprint = algorithm_->footprint();
  const auto bytes = [&](std::size_t first, std::size_t last) {
    return footprint.per_slice + footprint.per_event * (last - first) +
           footprint.per_hit * (offsets[last] - offsets[first]);
  };
  const std::size_t events = offsets.empty() ? 0 : offsets.size() - 1;
  // An arena that grows holds its old block and the overflow at once, then the new block with slack.
  const std::size_t share = memory_cap_ / parcels_.size() / 2;
  const std::size_t wanted =
      events == 0 ? 0 : slice_hits(offsets.back() - offsets.front(), footprint.device_slice_scale);
  const std::size_t budget = std::min(share, footprint.per_slice + footprint.per_hit * wanted);

  portions_.clear();
  for (std::size_t first = 0, last = 0; first < events; first = last) {
    last = first + 1;
    for (std::size_t step = events - last; step > 0; step /= 2) {
      while (last + step <= events && bytes(first, last + step) <= budget) last += step;
    }
    const std::size_t hits = offsets[last] - offsets[first];
    if (hits > kMaxSliceHits)
      throw InputError(fmt::format("an event has {} hits; the limit is {}", hits, kMaxSliceHits));
    if (bytes(first, last) > share) {
      throw Error(fmt::format("the memory cap of {} bytes is too low: an event of {} hits needs a cap of {}",
                              memory_cap_, hits, (bytes(first, last) + 1) * parcels_.size() * 2));
    }
    portions_.push_back({batch.columns, offsets[first], hits, offsets.subspan(first, last - first + 1)});
  }
  return portions_;
}

void Executor::start(const Job& job, std::size_t slice, Worker& worker, Parcel& parcel) {
  Stream& stream = *worker.stream;
  worker.scratch.reset(stream);
  parcel.memory.reset(stream);
  const Portion& portion = job.portions[slice];
  const auto on_device = [&](const void* data, std::size_t bytes) {
    if (device_.runs_on_host()) return data;
    void* copy = worker.scratch.take_bytes(bytes);
    stream.copy(copy, data, bytes);
    return static_cast<const void*>(copy);
  };
  // The caller's offsets are not in memory that a stream can read without blocking.
  const auto staged = [&]<class T>(std::span<const T> values, Column& stage) {
    if (device_.runs_on_host()) return values.data();
    stage.resize(values.size());
    std::copy(values.begin(), values.end(), stage.values<T>().begin());
    return static_cast<const T*>(on_device(stage.data(), values.size_bytes()));
  };

  Slice& own = parcel.slice;
  own.begin(shape_, parcel.memory);
  own.n_hits = static_cast<int>(portion.n_hits);
  own.stretch = portion.stretch;
  if (portion.event_offsets.empty()) {
    const std::size_t clocks = (portion.n_hits + kTileRows - 1) / kTileRows + kTilesAhead;
    own.n_events = 1;
    own.event_offsets = nullptr;
    own.stretch.clocks = staged(std::span(portion.stretch.clocks, clocks), parcel.clocks);
  } else {
    own.n_events = static_cast<int>(portion.event_offsets.size() - 1);
    own.event_offsets = staged(portion.event_offsets, parcel.offsets);
  }
  own.columns.assign(portion.columns.begin(), portion.columns.end());
  for (ColumnView& column : own.columns) {
    const std::size_t width = size_of(column.type);
    column.size = portion.n_hits;
    column.data = static_cast<const std::byte*>(column.data) + portion.first_hit * width;
    if (!job.on_device) column.data = on_device(column.data, column.size * width);
  }

  algorithm_->enqueue(stream, worker.scratch, own);
  if (job.on_device && !algorithm_->counts_first()) return;
  stream.copy(parcel.row_counts.values<int>().data() + 1, own.row_counts + 1, (shape_.tables.size() - 1) * sizeof(int));
}

void Executor::complete(Worker& worker, Parcel& parcel) {
  if (!algorithm_->counts_first()) return;
  worker.stream->wait();
  algorithm_->write_counted(*worker.stream, parcel.slice, parcel.row_counts.values<int>());
}

std::size_t Executor::rows_of(const Parcel& parcel, std::size_t table) {
  return table == 0 ? parcel.slice.n_events : parcel.row_counts.values<int>()[table];
}

bool Executor::outgrows_result(const Parcel& parcel) const {
  for (std::size_t i = 0; i < result_.tables.size(); ++i) {
    const Column& column = result_.tables[i].columns.front();
    if (column.size() + rows_of(parcel, i) > column.capacity()) return true;
  }
  return false;
}

void Executor::place(Parcel& parcel) {
  parcel.first_rows.clear();
  for (std::size_t i = 0; i < result_.tables.size(); ++i) {
    Table& table = result_.tables[i];
    parcel.first_rows.push_back(table.rows());
    table.resize(table.rows() + rows_of(parcel, i));
  }
}

void Executor::deliver(Parcel& parcel, Stream& stream) {
  parcel.to.clear();
  parcel.from.clear();
  parcel.bytes.clear();
  for (std::size_t i = 0; i < result_.tables.size(); ++i) {
    std::vector<Column>& columns = result_.tables[i].columns;
    for (std::size_t j = 0; j < columns.size() && rows_of(parcel, i) > 0; ++j) {
      const std::size_t width = size_of(columns[j].type());
      parcel.to.push_back(static_cast<std::byte*>(columns[j].data()) + parcel.first_rows[i] * width);
      parcel.from.push_back(parcel.slice.output(i, j));
      parcel.bytes.push_back(rows_of(parcel, i) * width);
    }
  }
  stream.copy_all(parcel.to.data(), parcel.from.data(), parcel.bytes.data(), parcel.bytes.size());
}

void Executor::run_to_end(const Job& job) {
  try {
    run_slices(job);
    for (Worker& worker : workers_) worker.stream->wait();
  } catch (...) {
    // Nothing may still be reading the caller's batch when the error reaches them.
    for (Worker& worker : workers_) worker.stream.reset();
    for (Worker& worker : workers_) worker.stream = device_.make_stream();
    throw;
  }
}

Tables& Executor::run(std::span<const Portion> portions) {
  device_.activate();
  for (Table& table : result_.tables) table.resize(0);
  run_to_end({portions, false});
  return result_;
}

std::vector<double> Executor::time_on_device(std::span<const Portion> portions, int passes) {
  device_.activate();
  std::vector<ColumnView> columns;
  if (!portions.empty()) columns.assign(portions.front().columns.begin(), portions.front().columns.end());
  std::vector<DeviceMemory> held;
  for (ColumnView& column : columns) {
    column.data = held.emplace_back(device_.upload(column.data, column.size * size_of(column.type))).get();
  }
  std::vector<Portion> uploaded(portions.begin(), portions.end());
  for (Portion& portion : uploaded) portion.columns = columns;
  const Job job{uploaded, true};
  std::vector<double> seconds;
  for (int pass = 0; pass < passes; ++pass) {
    const auto started = std::chrono::steady_clock::now();
    run_to_end(job);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
  }
  return seconds;
}

std::vector<StageTime> Executor::time_stages(std::span<const Portion> portions) {
  device_.activate();
  StageClock clock;
  Worker& worker = workers_.front();
  const std::unique_ptr<Stream, void (*)(Stream*)> timed(worker.stream.get(),
                                                         [](Stream* own) { own->time_stages(nullptr); });
  timed->time_stages(&clock);
  for (std::size_t slice = 0; slice < portions.size(); ++slice) {
    start({portions, false}, slice, worker, parcels_.front());
    complete(worker, parcels_.front());
    timed->wait();
  }
  return clock.times();
}

}  // namespace hitweave::compute
