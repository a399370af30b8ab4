#pragma once

#include <vector>

#include "cli/commands.h"

namespace perfdiff::cli {

// In the order of the help. The man pages and the completions are made from it too.
inline std::vector<Command> all_commands() {
  return {run_command(),    profile_command(), record_command(), diff_command(),
          gate_command(),   show_command(),    gui_command(),    history_command(),
          bisect_command(), repro_command(),   tune_command(),   exec_command(),
          export_command(), explain_command(), doctor_command()};
}

}  // namespace perfdiff::cli
