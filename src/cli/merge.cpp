#include "flow/jobs/merge.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"

namespace hitweave::cli {

int merge(const Arguments& arguments) {
  catch_interrupts();
  const flow::Merged merged =
      flow::merge_parts({arguments.inputs, arguments.output, arguments.gzip, arguments.force, arguments.allow_gaps});
  for (const std::string& notice : merged.notices) say(notice);
  say(fmt::format("merged {} events, {} flagged, from {} parts", merged.events, merged.flagged,
                  arguments.inputs.size()));
  return report_health(merged.health);
}

}  // namespace hitweave::cli
