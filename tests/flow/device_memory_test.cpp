#include <gmock/gmock.h>

#include <deque>
#include <numeric>

#include "compute/drivers.hpp"
#include "core/keys.hpp"
#include "hitweave/device_tables.hpp"
#include "hitweave/hitweave.h"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/forms.hpp"
#include "support/tables.hpp"

namespace hitweave::test {
namespace {

class DeviceMemory : public OnDevice {
 protected:
  template <class T>
  const T* upload(const T* values, std::size_t bytes) {
    return reinterpret_cast<const T*>(held_.emplace_back(device_->upload(values, bytes)).get());
  }

  DeviceBatch upload(const Batch& batch) {
    std::vector<ColumnView>& columns = views_.emplace_back(batch.columns.begin(), batch.columns.end());
    for (ColumnView& column : columns) column.data = upload(column.data, column.size * size_of(column.type));
    return {{upload(batch.event_offsets.data(), batch.event_offsets.size_bytes()), batch.event_offsets.size()},
            columns};
  }

  template <class T>
  std::vector<T> download(const T* values, std::size_t count) {
    const auto selected = device_->select();
    std::vector<T> copy(count);
    const auto queue = device_->make_queue();
    queue->copy(copy.data(), values, count * sizeof(T));
    queue->wait();
    return copy;
  }

  std::shared_ptr<compute::Device> device_ = compute::open_devices(options()).front();
  std::vector<compute::DeviceMemory> held_;
  std::deque<std::vector<ColumnView>> views_;
};
HITWEAVE_ON_EVERY_DEVICE(DeviceMemory);

/// From the count columns.
std::vector<std::uint32_t> event_offsets_of(const Tables& result, const Detector& detector, const std::string& table) {
  const Nesting& nesting = spec_of(detector.result, table).nesting;
  if (nesting.parent.empty()) {
    std::vector<std::uint32_t> offsets(result[table].rows() + 1);
    std::iota(offsets.begin(), offsets.end(), 0);
    return offsets;
  }
  std::vector<std::uint32_t> offsets = event_offsets_of(result, detector, nesting.parent);
  for (std::uint32_t& offset : offsets) offset = sum_of(result[nesting.parent][nesting.count_column], 0, offset);
  return offsets;
}

TEST_P(DeviceMemory, GivesTheHostsResultWithEachEventsRows) {
  for (const Form& form : all_forms()) {
    if (form.is_stream()) continue;
    SCOPED_TRACE(form.name);
    Reconstructor on_host(form.detector->name, form.conditions(), {Backend::cpu});
    Reconstructor reconstructor(form.detector->name, form.conditions(), options());
    // All results are queued before any is read, and the later batch is the larger.
    std::vector<std::pair<DeviceTables, Tables>> results;
    for (const int events : {1, 0, 3}) {
      io::EventBatch hits = form.batch_of(form.simulate(events, events));
      results.emplace_back(reconstructor.enqueue(upload(hits.view()), nullptr), on_host.run(hits.view()));
    }
    for (const auto& [result, expected] : results) {
      EXPECT_TRUE(same_bits(result.download(), expected));
      for (std::size_t i = 1; i < expected.tables.size(); ++i) {
        const DeviceTable& table = result[expected.tables[i].name];
        EXPECT_EQ(download(table.rows, 1).front(), expected.tables[i].rows());
        EXPECT_EQ(download(table.event_offsets, expected["events"].rows() + 1),
                  event_offsets_of(expected, *form.detector, expected.tables[i].name));
      }
    }
    EXPECT_EQ(results.back().first.judge().health().figures, on_host.health().figures);
  }
}

// A GPU has other kernels for many events than for few. A batch on the device is not cut, so these counts reach them.
TEST_P(DeviceMemory, GivesTheSameBitsForManyEventsAtOnce) {
  for (const auto& [name, many] : {std::pair("ft", 4200), {"banks", 1100}, {"pf", 9}}) {
    SCOPED_TRACE(name);
    const Form& form = form_named(name);
    io::EventBatch hits = form.batch_of(form.simulate(1, GetParam().is_gpu ? many : 9));
    Reconstructor reconstructor(form.detector->name, form.conditions(), options());
    const DeviceTables result = reconstructor.enqueue(upload(hits.view()), nullptr);
    const Tables expected = Reconstructor(form.detector->name, form.conditions(), {Backend::cpu}).run(hits.view());
    result.wait();
    EXPECT_EQ(download(result[expected.tables[1].name].rows, 1).front(), expected.tables[1].rows());
    EXPECT_TRUE(same_bits(result.download(), expected));
  }
}

TEST_P(DeviceMemory, RefusesOffsetsThatNoKernelCouldTrust) {
  const Form& form = form_named("tpc");
  io::EventBatch hits = form.batch_of(form.simulate(1, 2));
  Reconstructor reconstructor("tpc", form.conditions(), options());
  const std::uint32_t rows = hits.offsets.back();
  for (const std::vector<std::uint32_t>& offsets :
       {std::vector<std::uint32_t>{0, rows, 1}, {0, 1, rows + 1}, {1, 2, rows}, {0, ~0U, rows}}) {
    const DeviceTables result = reconstructor.enqueue(upload({offsets, hits.view().columns}), nullptr);
    EXPECT_REFUSAL(static_cast<void>(result.rows("tracks")), "must begin at 0, not decrease, and end within");
    EXPECT_EQ(download(result.is_refused(), 1).front(), 1);
    EXPECT_EQ(download(result["tracks"].rows, 1).front(), 0);
  }
  // The columns may have more room than rows.
  const Batch first{std::span(hits.offsets).first(2), hits.view().columns};
  EXPECT_TRUE(same_bits(reconstructor.enqueue(upload(first), nullptr).download(), reconstructor.run(first)));
  if (GetParam().backend == Backend::cuda) {
    EXPECT_REFUSAL(static_cast<void>(reconstructor.enqueue({first.event_offsets, first.columns}, nullptr)),
                   "is not in the memory");
  }
}

TEST_P(DeviceMemory, OutlivesItsReconstructorAndStopsGrowing) {
  const Form& form = form_named("ft");
  io::EventBatch hits = form.batch_of(form.simulate(1, 3));
  const DeviceBatch batch = upload(hits.view());
  std::optional<Reconstructor> reconstructor(std::in_place, "ft", form.conditions(), options());
  const void* first = reconstructor->enqueue(batch, nullptr)["tracks"].values<float>("p_gev");
  const DeviceTables kept = reconstructor->enqueue(batch, nullptr);
  EXPECT_EQ(kept["tracks"]["p_gev"].data, first);
  EXPECT_NE(reconstructor->enqueue(batch, nullptr)["tracks"]["p_gev"].data, first);
  const Tables expected = reconstructor->run(hits.view());
  reconstructor.reset();
  EXPECT_TRUE(same_bits(kept.download(), expected));

  Options capped = options();
  capped.memory_bytes = 1000;
  EXPECT_THAT([&] { static_cast<void>(Reconstructor("ft", form.conditions(), capped).enqueue(batch, nullptr)); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("needs a cap of")));
}

TEST_P(DeviceMemory, ServesC) {
  const std::vector<std::uint32_t> offsets{0, 2};
  const std::vector<std::int32_t> places{4, 9};
  const std::string backend(name_of(GetParam().backend));
  const std::string devices = std::to_string(GetParam().index);
  const hitweave_options own{backend.c_str(), 0, 1, 0};
  hitweave_reconstructor* reconstructor = nullptr;
  hitweave_error error;
  EXPECT_EQ(hitweave_create_with("velo", nullptr, &own, "first", nullptr, &reconstructor, &error), HITWEAVE_BAD_INPUT);
  ASSERT_EQ(hitweave_create_with("velo", nullptr, &own, devices.c_str(), "clusters", &reconstructor, &error),
            HITWEAVE_OK);
  std::vector<hitweave_column> pixels;
  for (const char* name : {"sensor", "col", "row"})
    pixels.push_back({name, HITWEAVE_INT32, upload(places.data(), 8), 2});
  hitweave_device_column found{};
  std::size_t rows = 0;
  EXPECT_EQ(hitweave_device_result(reconstructor, "clusters", "col", &found, &error), HITWEAVE_BAD_INPUT);
  ASSERT_EQ(hitweave_enqueue(reconstructor, upload(offsets.data(), 8), 1, pixels.data(), 3, nullptr, &error),
            HITWEAVE_OK);
  ASSERT_EQ(hitweave_device_result(reconstructor, "clusters", "col", &found, &error), HITWEAVE_OK);
  ASSERT_EQ(hitweave_device_rows(reconstructor, "clusters", &rows, &error), HITWEAVE_OK);
  EXPECT_THAT(download(static_cast<const float*>(found.column.data), rows), testing::ElementsAre(4, 9));
  EXPECT_STREQ(found.column.name, "col");
  EXPECT_EQ(hitweave_health(reconstructor, nullptr, &error), HITWEAVE_OK);
  hitweave_destroy(reconstructor);
}

}  // namespace
}  // namespace hitweave::test
