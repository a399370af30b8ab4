// The build runs this, to write the man pages and the completions into the current folder.

#include <fmt/os.h>

#include "cli/command_table.h"
#include "cli/exit_status.h"
#include "cli/manual/manual.h"

namespace perfdiff::cli {
namespace {

void write_page(const std::string& name, const std::string& text) {
  fmt::ostream file = fmt::output_file(name);
  file.print("{}", text);
  file.close();
}

int write_manual() {
  const std::vector<Command> commands = all_commands();
  for (const Command& command : commands) {
    write_page(fmt::format("perfdiff-{}.1", command.name), man_page(command));
  }
  write_page("perfdiff.bash", bash_completion(commands));
  write_page("perfdiff.zsh", zsh_completion(commands));
  write_page("perfdiff.fish", fish_completion(commands));
  write_page("perfdiff.1", man_page(commands));
  return 0;
}

}  // namespace
}  // namespace perfdiff::cli

int main() { return perfdiff::cli::exit_status_after(perfdiff::cli::write_manual, std::nullopt); }
