#include "device_arrays.hpp"

#include <fmt/format.h>

#include "conditions.hpp"
#include "flow/jobs/tally.hpp"

namespace hitweave::python {
namespace {

nb::dlpack::dtype dtype_of(Type type) {
  return visit_type(type, []<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) return nb::dtype<T>();
    return nb::dlpack::dtype();
  });
}

bool is_in_reach(const DeviceArray& array, Backend backend) {
  const int place = array.device_type();
  if (backend == Backend::cuda) return place == nb::device::cuda::value || place == nb::device::cuda_managed::value;
  if (backend == Backend::hip) return place == nb::device::rocm::value;
  return (backend == Backend::cpu || backend == Backend::check) && place == nb::device::cpu::value;
}

ColumnView view_of(const std::string& name, const DeviceArray& array, Backend backend) {
  if (!is_in_reach(array, backend)) {
    throw InputError(
        fmt::format("{} is in memory that the {} back end cannot read; choose another, or copy the hits to the host",
                    name, name_of(backend)));
  }
  if (array.size() > 1 && array.stride(0) != 1) throw InputError(name + " has gaps between its values");
  for (auto code = 0; code < static_cast<int>(Type::text); ++code) {
    const auto type = static_cast<Type>(code);
    if (dtype_of(type) == array.dtype()) return {name, type, array.data(), array.size()};
  }
  throw InputError(name + " holds numbers of a type that no column has");
}

DeviceTables enqueue_arrays(flow::Pipeline& pipeline, const DeviceArray& offsets, const DeviceArrays& hits,
                            std::uintptr_t queue) {
  const Backend backend = pipeline.devices().front().backend;
  // PyTorch computes with signed numbers only, and a negative offset is refused on the device as a huge one.
  const ColumnView starts = view_of("offsets", offsets, backend);
  if (starts.type != Type::uint32 && starts.type != Type::int32) throw InputError("offsets must have 32 bits");
  std::vector<ColumnView> columns;
  for (const auto& [name, array] : hits) columns.push_back(view_of(name, array, backend));
  const nb::gil_scoped_release release;
  return pipeline.enqueue({{static_cast<const std::uint32_t*>(starts.data), starts.size}, columns},
                          reinterpret_cast<NativeQueue>(queue));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

DeviceResult::DeviceResult(flow::Pipeline& pipeline, DeviceArray offsets, DeviceArrays hits, std::uintptr_t queue)
    : offsets_(std::move(offsets)), hits_(std::move(hits)), tables_(enqueue_arrays(pipeline, offsets_, hits_, queue)) {}

nb::tuple DeviceResult::finish() const {
  std::map<std::string, std::pair<std::size_t, std::vector<std::string_view>>> shapes;
  const HealthMonitor monitor = [&] {
    const nb::gil_scoped_release release;
    for (const DeviceTable& table : tables_.tables()) {
      auto& [rows, columns] = shapes[table.name];
      rows = tables_.rows(table.name);
      for (const ColumnView& own : table.columns) columns.push_back(own.name);
    }
    return tables_.judge();
  }();
  flow::refuse_if_misread(monitor.health());
  return nb::make_tuple(shapes, judged(monitor.health()), monitor.counts());
}

nb::ndarray<> DeviceResult::column(const std::string& table, const std::string& name, std::size_t rows) const {
  const ColumnView& own = tables_[table][name];
  const nb::capsule owner(new DeviceTables(tables_),
                          [](void* held) noexcept { delete static_cast<DeviceTables*>(held); });
  const int place =
      offsets_.device_type() == nb::device::cuda_managed::value ? nb::device::cuda::value : offsets_.device_type();
  return nb::ndarray<>(const_cast<void*>(own.data), {std::min(rows, own.size)}, owner, {}, dtype_of(own.type), place,
                       offsets_.device_id());
}

void bind_device_arrays(nb::module_& module) {
  nb::class_<DeviceResult>(module, "DeviceResult")
      .def("finish", &DeviceResult::finish)
      .def("column", &DeviceResult::column);
}

}  // namespace hitweave::python
