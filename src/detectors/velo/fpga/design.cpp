// The paper's FPGA design: single tasks that run at once, joined by pipes.
//
//   Producer -> JobDistributor, WordDistributor -> Workers -> Collector -> Consumer,   and the Arbiter between events

#include "detectors/velo/fpga/design.hpp"

#include <mutex>

#include "detectors/velo/fpga/worker.hpp"
#include "detectors/velo/kernels/positions.hpp"
#include "hitweave/kernel/sycl/errors.hpp"

namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE {

/// The only kernel that reads the events, which lie in one buffer. It sends the banks in the order of their sensors.
struct Producer {
  Workspace work;

  static void send(const Bank& bank, int sensor) {
    Jobs::write({sensor, bank.n_sensors, bank.n_words});
    for (int first = 0; first < bank.n_words; first += kPacketSize) {
      WordPacket packet{min(kPacketSize, bank.n_words - first), first + kPacketSize >= bank.n_words, {}};
      for (int i = 0; i < packet.count; ++i) packet.words[i] = bank.words[first + i];
      Words::write(packet);
    }
  }

  static Tally send_event(const RawEvent& raw) {
    bool is_readable = raw.has_table();
    for (int index = 0; index < raw.n_banks(); ++index) is_readable = is_readable && raw.is_in_place(index);
    if (!is_readable) return {0, 0, 0, max(raw.n_banks(), 1)};
    Tally tally{};
    int banks[kSensors]{};
    int bank_of[kSensors]{};
    for (int index = 0; index < raw.n_banks(); ++index) {
      const Bank bank = raw.bank(index);
      tally.hits += bank.n_words;
      tally.corrupt_banks += bank.n_sensors == 0 ? 1 : 0;
      for (int sensor = bank.first_sensor; sensor < bank.first_sensor + bank.n_sensors; ++sensor) {
        ++banks[sensor];
        bank_of[sensor] = index;
      }
    }
    for (int sensor = 0; sensor < kSensors; ++sensor) {
      tally.corrupt_banks += banks[sensor] > 1 ? 1 : 0;
      const Bank bank = banks[sensor] == 1 ? raw.bank(bank_of[sensor]) : Bank{};
      if (bank.n_words > 0) send(bank, sensor);
    }
    return tally;
  }

  void operator()() const {
    for (int event = 0; event < work.input.n_events; ++event) {
      const int first = first_row(work.input, event);
      Tallies::write(send_event(RawEvent(work.input.raw + first, first_row(work.input, event + 1) - first)));
      Jobs::write({});
      Words::write({});
      wait_for_the_others<kProducer>();
    }
  }
};

struct JobDistributor {
  int events;

  void operator()() const {
    for (int event = 0, turn = 0; event < events;) {
      const Job job = Jobs::read();
      const bool ends_event = job.n_words == 0;
      for_each_pipe<kWorkers>([&](auto worker) {
        if (ends_event || worker == turn) JobsOf<worker>::write(job);
      });
      event += ends_event ? 1 : 0;
      turn = ends_event ? 0 : (turn + 1) % kWorkers;
    }
  }
};

struct WordDistributor {
  int events;

  void operator()() const {
    for (int event = 0, turn = 0; event < events;) {
      const WordPacket packet = Words::read();
      const bool ends_event = packet.count == 0;
      for_each_pipe<kWorkers>([&](auto worker) {
        if (!ends_event && worker == turn) WordsOf<worker>::write(packet);
      });
      event += ends_event ? 1 : 0;
      turn = ends_event ? 0 : (turn + (packet.ends_job ? 1 : 0)) % kWorkers;
    }
  }
};

/// Takes the jobs in the order in which they were dealt. So the clusters stay in order, and the job that it waits for
/// has all its words before any later one can fill a pipe: there is no deadlock.
struct Collector {
  int events;

  void operator()() const {
    for (int event = 0; event < events; ++event) {
      for (int turn = 0, ended = 0; ended < kWorkers;) {
        ClusterPacket packet{};
        for_each_pipe<kWorkers>([&](auto worker) {
          if (worker == turn) packet = ClustersOf<worker>::read();
        });
        ended += packet.ends == ClusterPacket::Ends::event ? 1 : 0;
        if (ended == 0 || ended == kWorkers) Collected::write(packet);
        turn = (turn + (packet.ends == ClusterPacket::Ends::nothing ? 0 : 1)) % kWorkers;
      }
    }
  }
};

/// The only kernel that writes the results.
struct Consumer {
  Workspace work;

  void operator()() const {
    int row = 0;
    for (int event = 0; event < work.input.n_events; ++event) {
      const int first = work.cluster_rows.starts[event] = row;
      int bad = 0;
      int masked = 0;
      for (ClusterPacket packet = Collected::read(); packet.ends != ClusterPacket::Ends::event;
           packet = Collected::read()) {
        for (int i = 0; i < packet.count && work.clusters.size != nullptr; ++i)
          write_clusters(*work.model, packet.clusters[i], work.clusters, {}, row + i);
        row += packet.count;
        bad += packet.bad;
        masked += packet.masked;
      }
      const Tally tally = Tallies::read();
      write_event(work.events, event, {tally.hits, bad, masked, tally.corrupt_banks}, row - first);
      wait_for_the_others<kConsumer>();
    }
    *work.cluster_rows.total = work.cluster_rows.starts[work.input.n_events] = row;
  }
};

/// A central barrier: no member begins an event until all have ended the one before.
struct Arbiter {
  int events;

  void operator()() const {
    for (int event = 0; event < events; ++event) {
      for_each_pipe<kConsumer + 1>([](auto member) { Done<member>::read(); });
      for_each_pipe<kConsumer + 1>([](auto member) { Release<member>::write(true); });
    }
  }
};

}  // namespace hitweave::velo::inline HITWEAVE_TARGET_NAMESPACE

void hitweave::velo::run_on_fpga(compute::Queue& stream, const Workspace& work) {
  // There is one set of pipes, so slices take turns.
  static std::mutex design;
  const std::scoped_lock lock(design);
  stream.wait();
  stream.begin_stage();
  guarded("the FPGA design", [&] {
    // The stream's own queue runs in order, and these kernels have to run at once.
    const sycl::queue& own = *static_cast<sycl::queue*>(stream.native());
    sycl::queue queue(own.get_context(), own.get_device());
    const int events = work.input.n_events;
    queue.single_task(Producer{work});
    queue.single_task(JobDistributor{events});
    queue.single_task(WordDistributor{events});
    for_each_pipe<kWorkers>([&](auto worker) { queue.single_task(Worker<worker>{work}); });
    queue.single_task(Collector{events});
    queue.single_task(Consumer{work});
    queue.single_task(Arbiter{events});
    queue.wait_and_throw();
  });
  stream.end_stage("FpgaDesign");
}
