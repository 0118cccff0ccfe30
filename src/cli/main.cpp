#include "cli/commands.hpp"

int main(int count, char** words) { return hitweave::cli::run_command(count, words, hitweave::cli::hand_to_python); }
