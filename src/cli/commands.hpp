#pragma once

#include <functional>
#include <span>

#include "cli/arguments.hpp"
#include "cli/tally.hpp"

/// The subcommands. Each returns its exit code, or throws.
namespace hitweave::cli {

int reco(const Arguments& arguments);
int simulate(const Arguments& arguments);
int evaluate(const Arguments& arguments);
int bench(const Arguments& arguments);
int compare(const Arguments& arguments);
int settings(const Arguments& arguments);
int geometry(const Arguments& arguments);
int convert(const Arguments& arguments);
int merge(const Arguments& arguments);
int devices(const Arguments& arguments);

/// The whole command, with its messages. `python` gets the words after the program's name where the work is the Python
/// package's: `report`, and `reco` with --scheduler.
int run_command(int count, char** words, const std::function<int(std::span<char* const>)>& python);

/// Replaces this process by the package's command.
int hand_to_python(std::span<char* const> words);

struct MergeCounts {
  std::size_t events = 0, flagged = 0;
};

/// The work of `reco` and of `merge`, without touching the process's signals or threads.
Tally reconstruct_files(const Arguments& arguments, const Conditions& conditions, Reconstructor& reconstructor);
MergeCounts merge_parts(const std::vector<std::string>& paths, const io::Path& target, bool gzip);

}  // namespace hitweave::cli
