#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/text.hpp"
#include "io/csv_reader.hpp"
#include "io/run_record.hpp"
#include "io/writer.hpp"

namespace hitweave::cli {

int convert(const Arguments& arguments) {
  const io::Path input = arguments.inputs.front();
  const std::vector<std::string> tables = io::list_tables(input);
  const bool single_file = io::has_csv_ending(arguments.output);
  if (single_file && tables.size() > 1) {
    throw InputError(fmt::format("{} has several tables ({}); convert it to a folder or an .h5 file", input.string(),
                                 listed(tables)));
  }
  catch_interrupts();
  io::Output output(arguments.output, {{input}, arguments.gzip, single_file});
  for (const std::string& name : tables) {
    const auto reader = io::open_table(input, name, {});
    Table piece = reader->shape();
    piece.name = name;
    for (bool more = true; more;) {
      stop_if_interrupted();
      more = reader->read(piece, 1 << 16) > 0;
      output.append(piece);
    }
  }
  const std::string record = io::read_run_record(input);
  output.commit(record.empty() ? io::record_header() + "command = \"convert\"\n" : record);
  return 0;
}

}  // namespace hitweave::cli
