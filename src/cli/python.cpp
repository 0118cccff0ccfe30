#include <unistd.h>

#include "cli/commands.hpp"

namespace hitweave::cli {

int hand_to_python(std::span<char* const> words) {
  // The current folder must not supply modules.
  std::string script = R"(
import importlib.util, runpy, sys
sys.path = [folder for folder in sys.path if folder]
if importlib.util.find_spec("hitweave") is None:
    print("hitweave: error: this needs hitweave's Python package; run `pip install .` in its sources", file=sys.stderr)
    sys.exit(2)
runpy.run_module("hitweave", run_name="__main__")
)";
  std::string program = "python3";
  std::string option = "-c";
  std::vector<char*> command{program.data(), option.data(), script.data()};
  command.insert(command.end(), words.begin(), words.end());
  command.push_back(nullptr);
  execvp(program.c_str(), command.data());
  throw InputError("this needs python3 on the PATH, with hitweave's Python package: `pip install .` in its sources");
}

}  // namespace hitweave::cli
