#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace hitweave::cli {

int devices(const Arguments& arguments) {
  Json document = Json::array();
  for (const DeviceInfo& device : list_devices()) {
    const bool is_cpu = device.backend == Backend::cpu;
    const bool usable = device.problem.empty();
    document.push_back({{"backend", name_of(device.backend)},
                        {"device", device.index},
                        {"isa", is_cpu ? Json(name_of(device.isa)) : Json()},
                        {"name", device.name},
                        {"is_gpu", device.is_gpu},
                        {"memory_bytes", device.memory_bytes},
                        {"usable", usable},
                        {"problem", device.problem}});
    if (arguments.json) continue;
    std::string flags = fmt::format("--backend {}", name_of(device.backend));
    if (is_cpu) flags += fmt::format(" --isa {}", name_of(device.isa));
    if (!is_cpu && !device.name.empty()) flags += fmt::format(" --device {}", device.index);
    const std::string memory = device.memory_bytes > 0
                                   ? fmt::format(", {:.0f} GiB", static_cast<double>(device.memory_bytes) / (1 << 30))
                                   : "";
    fmt::print("{:<28}{}\n", flags, usable ? device.name + memory : "unusable: " + device.problem);
  }
  if (arguments.json) print_json(document);
  return 0;
}

}  // namespace hitweave::cli
