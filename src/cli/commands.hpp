#pragma once

#include "cli/arguments.hpp"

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
int devices(const Arguments& arguments);

}  // namespace hitweave::cli
