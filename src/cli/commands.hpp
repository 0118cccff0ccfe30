#pragma once

#include <functional>
#include <span>

#include "cli/arguments.hpp"

/// The subcommands. Each returns its exit code, or throws.
namespace hitweave::cli {

int reco(const Arguments& arguments);
int serve(const Arguments& arguments);
int keys(const Arguments& arguments);
int calibrate(const Arguments& arguments);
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
/// package's: `report`, `replay`, and `reco` with --scheduler.
int run_command(int count, char** words, const std::function<int(std::span<char* const>)>& python);

/// Replaces this process by the package's command.
int hand_to_python(std::span<char* const> words);

}  // namespace hitweave::cli
