#include "cli/python.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "support/process.hpp"
#include "support/progress.hpp"

namespace lockstep::detail {
namespace {

const char* plots_folder = nullptr;

}  // namespace

bool find_plots_in(const char* folder) {
  plots_folder = folder;
  return true;
}

bool run_python(const std::string& module, const std::vector<std::string>& arguments) {
  std::string python_path = this_program().parent_path().parent_path() / "share/lockstep/python";
  if (plots_folder != nullptr) python_path += fmt::format(":{}", plots_folder);
  if (const char* given = std::getenv("PYTHONPATH")) python_path += fmt::format(":{}", given);
  setenv("PYTHONPATH", python_path.c_str(), 1);
  setenv("PYTHONSAFEPATH", "1", 1);  // or a file such as numbers.py in the user's folder would be imported

  std::vector<std::string> command{"python3", "-m", module};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const tool_output said = run_tool(command);
  if (!said.errors.empty()) print_note(said.errors.substr(0, said.errors.find_last_not_of('\n') + 1));
  return said.succeeded;
}

}  // namespace lockstep::detail
