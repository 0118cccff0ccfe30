#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <optional>

#include "core/text.hpp"
#include "hitweave/device_tables.hpp"
#include "hitweave/hitweave.h"
#include "hitweave/reconstructor.hpp"

using namespace hitweave;

struct hitweave_reconstructor {  // NOLINT(readability-identifier-naming): C's name
  std::string detector;
  Reconstructor reconstructor;
  const Tables* result = nullptr;
  std::optional<DeviceTables> on_device = {};
};

namespace {

static_assert(HITWEAVE_FLOAT64 == static_cast<int>(Type::float64) && HITWEAVE_INT32 == static_cast<int>(Type::int32));

template <class Action>
int guarded(hitweave_error* error, Action action) {
  const auto fail = [&](int code, const char* message) {
    if (error != nullptr) std::snprintf(error->message, sizeof error->message, "%s", message);
    return code;
  };
  try {
    action();
    return fail(HITWEAVE_OK, "");
  } catch (const InputError& cause) {
    return fail(HITWEAVE_BAD_INPUT, cause.what());
  } catch (const std::exception& cause) {
    return fail(HITWEAVE_FAILURE, cause.what());
  } catch (...) {
    return fail(HITWEAVE_FAILURE, "a device's runtime failed");
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) throw InputError(fmt::format("{} is NULL", name));
  return pointer;
}

Conditions conditions_of(std::string_view detector, const char* settings) {
  Conditions conditions = default_conditions(detector);
  if (settings != nullptr) conditions.settings.apply_toml(settings, "settings");
  return conditions;
}

std::vector<ColumnView> views_of(const hitweave_column* columns, size_t n_columns) {
  std::vector<ColumnView> views;
  for (const hitweave_column& column : std::span(required(columns, "columns"), n_columns)) {
    const char* name = required(column.name, "a column's name");
    if (column.type < HITWEAVE_INT8 || column.type > HITWEAVE_FLOAT64)
      throw InputError(fmt::format("column {} has the unknown type {}", name, column.type));
    views.emplace_back(name, static_cast<Type>(column.type),
                       column.size > 0 ? required(column.data, "a column's data") : column.data, column.size);
  }
  return views;
}

Reconstructor& without_result(hitweave_reconstructor* own) {
  required(own, "reconstructor")->result = nullptr;
  own->on_device.reset();
  return own->reconstructor;
}

const DeviceTables& device_result_of(const hitweave_reconstructor* own) {
  const std::optional<DeviceTables>& result = required(own, "reconstructor")->on_device;
  if (!result)
    throw InputError("there is no result on the device: the last call was no hitweave_enqueue, or it failed");
  return *result;
}

}  // namespace

const char* hitweave_version() { return HITWEAVE_VERSION; }

int hitweave_create(const char* detector, const char* settings, const hitweave_options* options,
                    hitweave_reconstructor** created, hitweave_error* error) {
  return hitweave_create_with(detector, settings, options, nullptr, nullptr, created, error);
}

int hitweave_create_with(const char* detector, const char* settings, const hitweave_options* options,
                         const char* devices, const char* tables, hitweave_reconstructor** created,
                         hitweave_error* error) {
  return guarded(error, [&] {
    *required(created, "created") = nullptr;
    const hitweave_options given = options != nullptr ? *options : hitweave_options{};
    Options own{backend_named(given.backend != nullptr ? given.backend : "auto"), given.device, given.threads,
                Isa::automatic, given.memory_bytes};
    if (devices != nullptr) own.devices = devices_named(devices, own.backend);
    if (tables != nullptr) own.tables = split_at_commas(tables);
    const std::string name = required(detector, "detector");
    *created = new hitweave_reconstructor{name, Reconstructor(name, conditions_of(name, settings), own)};
  });
}

int hitweave_set_conditions(hitweave_reconstructor* reconstructor, const char* settings, hitweave_error* error) {
  return guarded(error, [&] {
    hitweave_reconstructor& own = *required(reconstructor, "reconstructor");
    own.reconstructor.set_conditions(conditions_of(own.detector, settings));
  });
}

int hitweave_run(hitweave_reconstructor* reconstructor, const uint32_t* event_offsets, size_t n_events,
                 const hitweave_column* columns, size_t n_columns, hitweave_error* error) {
  return guarded(error, [&] {
    Reconstructor& own = without_result(reconstructor);
    reconstructor->result =
        &own.run({{event_offsets, event_offsets != nullptr ? n_events + 1 : 0}, views_of(columns, n_columns)});
  });
}

int hitweave_enqueue(hitweave_reconstructor* reconstructor, const uint32_t* event_offsets, size_t n_events,
                     const hitweave_column* columns, size_t n_columns, void* queue, hitweave_error* error) {
  return guarded(error, [&] {
    Reconstructor& own = without_result(reconstructor);
    reconstructor->on_device = own.enqueue(
        {{event_offsets, event_offsets != nullptr ? n_events + 1 : 0}, views_of(columns, n_columns)}, queue);
  });
}

int hitweave_device_result(const hitweave_reconstructor* reconstructor, const char* table, const char* column,
                           hitweave_device_column* found, hitweave_error* error) {
  return guarded(error, [&] {
    const DeviceTable& rows = device_result_of(reconstructor)[required(table, "table")];
    const ColumnView& own = rows[required(column, "column")];
    *required(found, "found") = {
        {own.name.data(), static_cast<int>(own.type), own.data, own.size}, rows.rows, rows.event_offsets};
  });
}

int hitweave_device_rows(const hitweave_reconstructor* reconstructor, const char* table, size_t* rows,
                         hitweave_error* error) {
  return guarded(error,
                 [&] { *required(rows, "rows") = device_result_of(reconstructor).rows(required(table, "table")); });
}

int hitweave_result(const hitweave_reconstructor* reconstructor, const char* table, const char* column,
                    hitweave_column* found, hitweave_error* error) {
  return guarded(error, [&] {
    const Tables* result = required(reconstructor, "reconstructor")->result;
    if (result == nullptr) throw InputError("there is no result: the last call was no hitweave_run, or it failed");
    const Column& own = (*result)[required(table, "table")][required(column, "column")];
    *required(found, "found") = {own.name().c_str(), static_cast<int>(own.type()), own.data(), own.size()};
  });
}

int hitweave_health(const hitweave_reconstructor* reconstructor, double* hits_on_tracks, hitweave_error* error) {
  Health health;
  const int code = guarded(error, [&] {
    const std::optional<DeviceTables>& on_device = required(reconstructor, "reconstructor")->on_device;
    health = on_device ? on_device->judge().health() : reconstructor->reconstructor.health();
    if (hits_on_tracks != nullptr) *hits_on_tracks = health.figures.try_emplace("hits_on_tracks", -1).first->second;
    if (health.verdict == Verdict::unhealthy) throw Error(fmt::format("{}", fmt::join(health.findings, " ")));
  });
  return health.verdict == Verdict::unhealthy ? HITWEAVE_UNHEALTHY : code;
}

void hitweave_destroy(hitweave_reconstructor* reconstructor) { delete reconstructor; }
