#include <fmt/format.h>

#include <algorithm>

#include "cli/command_table.h"
#include "cli/console.h"
#include "cli/exit_status.h"
#include "cli/help.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"

namespace perfdiff::cli {
namespace {

const Command& command_named(const std::vector<Command>& commands, const std::string& name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;

  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.push_back(command.name);
  const std::string known = fmt::format("The commands are {}.", fmt::join(names, ", "));
  if (name.starts_with('-') || name.find_first_of(".:/") != std::string::npos) {
    throw InputError(fmt::format("a command must come before '{}'. {}", name, known));
  }
  throw InputError(fmt::format("there is no command '{}'. Did you mean `{}`? {}", name,
                               nearest_word(name, names), known));
}

int printed(const std::string& text) {
  print(text);
  return 0;
}

int dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands = all_commands();
  if (words.empty()) {
    print(help_text(commands));
    throw InputError("name a command.");
  }
  const std::string& first = words.front();
  if (first == "--version") return printed("perfdiff " PERFDIFF_VERSION "\n");
  if (first == "help" || first == "--help" || first == "-h") {
    return printed(words.size() > 1 ? help_text(command_named(commands, words[1]))
                                    : help_text(commands));
  }
  const Command& command = command_named(commands, first);
  const Arguments arguments = parse_arguments(command, {words.begin() + 1, words.end()});
  if (arguments.has("help")) return printed(help_text(command));
  if (command.run_for_status != nullptr) return command.run_for_status(arguments);
  command.run(arguments);
  return 0;
}

int exit_status_of(const std::vector<std::string>& words) {
  // git would take 2 or 3 for a bad commit.
  const bool is_bisecting =
      !words.empty() && words.front() == "gate" && std::ranges::count(words, "--git-bisect") > 0;
  return exit_status_after([&] { return dispatch(words); },
                           is_bisecting ? std::optional(exit_bisect_abort) : std::nullopt);
}

}  // namespace
}  // namespace perfdiff::cli

int main(int count, char** words) {
  return perfdiff::cli::exit_status_of({words + 1, words + count});
}
