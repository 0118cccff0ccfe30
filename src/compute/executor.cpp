#include "compute/executor.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "compute/stage_clock.hpp"
#include "core/threads.hpp"

namespace hitweave::compute {
namespace {

std::size_t default_cap(const Device& device) {
  const bool known = !device.runs_on_host() && device.info().memory_bytes > 0;
  return known ? device.info().memory_bytes / 2 : std::numeric_limits<std::size_t>::max();
}

}  // namespace

Executor::Executor(Device& device, const Algorithm& algorithm, Tables shape, const Options& options,
                   std::size_t workers, std::size_t parcels)
    : device_(device),
      host_threads_(usable_threads(options.threads)),
      algorithm_(&algorithm),
      budget_(options.memory_bytes > 0 ? options.memory_bytes : default_cap(device), workers),
      shape_(std::move(shape)),
      result_(empty_result()) {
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

std::size_t Executor::bytes_held() const {
  std::size_t bytes = 0;
  for (const Worker& worker : workers_) bytes += worker.scratch.bytes_held();
  for (const Parcel& parcel : parcels_) bytes += parcel.memory.bytes_held();
  return bytes;
}

Timeline::Sizes Executor::stream_sizes(std::size_t piece_hits) const {
  return budget_.stream_sizes(algorithm_->stream_rules(), stretch_hits(piece_hits));
}

std::span<const Portion> Executor::cut(const Batch& batch) {
  const std::span<const std::uint32_t> offsets = batch.event_offsets;
  const Footprint footprint = algorithm_->footprint();
  const std::size_t hits = offsets.empty() ? 0 : offsets.back() - offsets.front();
  budget_.cut(batch, footprint, slice_hits(hits, footprint.device_slice_scale), portions_);
  return portions_;
}

void Executor::release_memory() {
  for (Worker& worker : workers_) worker.scratch.release();
  for (Parcel& parcel : parcels_) parcel.memory.release();
}

Executor::Job Executor::prepare(std::span<const Portion> portions, bool on_device) {
  for (Worker& worker : workers_) {
    if (!worker.stream) worker.stream = device_.make_stream();
  }
  const bool is_stream = !portions.empty() && portions.front().event_offsets.empty();
  const Footprint footprint = is_stream ? algorithm_->stream_rules().footprint : algorithm_->footprint();
  MemoryBudget::Plan plan = budget_.plan(portions, footprint, parcels_.size());
  // Sharing the memory out anew costs time, so a little more room is not taken up.
  if (portions.empty() || (plan.in_flight >= holders_ && plan.in_flight < std::min(2 * holders_, parcels_.size())))
    plan = budget_.plan(portions, footprint, std::max<std::size_t>(holders_, 1));
  if (plan.in_flight != holders_) release_memory();
  holders_ = plan.is_tight ? 0 : plan.in_flight;
  return {portions, on_device, plan};
}

void Executor::start(const Job& job, std::size_t slice, Worker& worker, Parcel& parcel) {
  Stream& stream = *worker.stream;
  if (job.plan.is_tight) {
    stream.wait();
    release_memory();
  }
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
  own.begin(shape_, parcel.memory, job.in_place ? &result_ : nullptr);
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
    for (Table& table : result_.tables) table.resize(0);
    throw;
  }
}

Tables& Executor::run(const std::function<std::span<const Portion>()>& cut) {
  const auto selected = device_.select();
  const std::size_t room = budget_.room();
  for (;;) {
    Job job = prepare(cut(), false);
    job.in_place = device_.runs_on_host() && parcels_.size() == 1;
    for (Table& table : result_.tables) table.resize(0);
    try {
      run_to_end(job);
      return result_;
    } catch (const OutOfMemory&) {
      release_memory();
      // An event that nothing can hold says little about the room for the next ones.
      budget_.set_room(job.plan.is_tight ? room : job.plan.bytes);
      if (job.plan.is_tight) throw;
    }
  }
}

std::vector<double> Executor::time_on_device(std::span<const Portion> portions, int passes) {
  const auto selected = device_.select();
  std::vector<ColumnView> columns;
  if (!portions.empty()) columns.assign(portions.front().columns.begin(), portions.front().columns.end());
  std::vector<DeviceMemory> held;
  for (ColumnView& column : columns) {
    column.data = held.emplace_back(device_.upload(column.data, column.size * size_of(column.type))).get();
  }
  std::vector<Portion> uploaded(portions.begin(), portions.end());
  for (Portion& portion : uploaded) portion.columns = columns;
  const Job job = prepare(uploaded, true);
  std::vector<double> seconds;
  for (int pass = 0; pass < passes; ++pass) {
    const auto started = std::chrono::steady_clock::now();
    run_to_end(job);
    seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
  }
  return seconds;
}

std::vector<StageTime> Executor::time_stages(std::span<const Portion> portions) {
  const auto selected = device_.select();
  const Job job = prepare(portions, false);
  StageClock clock;
  Worker& worker = workers_.front();
  const std::unique_ptr<Stream, void (*)(Stream*)> timed(worker.stream.get(),
                                                         [](Stream* own) { own->time_stages(nullptr); });
  timed->time_stages(&clock);
  for (std::size_t slice = 0; slice < portions.size(); ++slice) {
    start(job, slice, worker, parcels_.front());
    complete(worker, parcels_.front());
    timed->wait();
  }
  return clock.times();
}

std::unique_ptr<Executor> make_executor(Device& device, const Algorithm& algorithm, Tables shape,
                                        const Options& options) {
  const auto make = device.runs_on_host() ? make_thread_executor : make_stream_executor;
  return make(device, algorithm, std::move(shape), options);
}

}  // namespace hitweave::compute
