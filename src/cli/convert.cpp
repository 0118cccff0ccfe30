#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/stop.hpp"
#include "io/writer.hpp"

namespace hitweave::cli {

int convert(const Arguments& arguments) {
  const io::Path input = arguments.inputs.front();
  const std::vector<std::string> tables = io::list_tables(input);
  std::optional<io::RunRecord> record = io::read_run_record(input);
  if (!record) {
    // The hits of a sample keep its conditions.
    record = flow::record_of_sample(input);
    if (record) record->rows.clear();
  }
  if (!record) record.emplace().command = "convert";
  catch_interrupts();
  io::Output output(
      arguments.output,
      {{"convert", {input}, arguments.force, {tables.begin(), tables.end()}, record->command}, arguments.gzip});
  for (const std::string& name : tables) {
    const auto reader = io::open_table(input, name, {});
    Table piece = reader->shape();
    piece.name = name;
    for (bool more = true; more;) {
      stop_if_asked();
      more = reader->read(piece, 1 << 16) > 0;
      output.append(piece);
    }
  }
  output.commit(*record);
  return 0;
}

}  // namespace hitweave::cli
