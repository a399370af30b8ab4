#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <limits>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/gui_program.h"
#include "cli/recorded_side.h"
#include "compiler_core/model/error.h"

namespace perfdiff::cli {
namespace {

// Words that parse to these arguments again.
std::vector<std::string> retyped(const Arguments& arguments) {
  std::vector<std::string> words = arguments.operands;
  for (std::string& operand : words) {
    if (operand.starts_with('-')) operand.insert(0, "./");
  }
  for (const auto& [flag, values] : arguments.flags) {
    if (flag == "vs") {
      words.insert(words.begin() + arguments.operands_before.at(flag), values.size(), "--vs");
      continue;
    }
    for (const std::string& value : values) words.insert(words.end(), {"--" + flag, value});
  }
  return words;
}

// The window is a program of its own, so that this one starts where there is no OpenGL.
void start_gui(const Arguments& arguments) {
  std::string program = gui_program();
  if (!std::filesystem::exists(program)) {
    throw InputError(
        fmt::format("`gui` needs {}, which this build lacks. {}", program, how_to_get_gui));
  }
  std::vector<std::string> words = retyped(arguments);
  std::vector<char*> pointers = {program.data()};
  pointers.reserve(words.size() + 2);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  throw InputError(fmt::format("cannot start {}: {}.", program, std::strerror(errno)));
}

}  // namespace

Command gui_command() {
  std::vector<Flag> flags = {
      {"view", "NAME",
       "findings (the default), flame, timeline, table, roofline, sweep or history"},
      {"finding", "N", "Start with this finding selected, as the report numbers it"},
      {"op", "NAME", "Start with this op in the detail pane"},
      {"search", "TEXT", "Start with this in the search box"},
      {"screenshot", "FILE", "Write the window as a PNG, and exit. It needs no display"},
      {"size", "WxH", "The size in pixels, as in 1280x720"},
      {"scale", "FACTOR", "Enlarge the text and all else (default: as the screen asks)"},
      {"theme", "NAME", "dark (the default) or light"},
      db_flag()};
  for (const Flag& flag : recording_flags()) flags.push_back(flag);
  return {.name = "gui",
          .operands = "[A B | RUN]",
          .most_operands = std::numeric_limits<size_t>::max(),
          .summary = "Explore a comparison in a window",
          .description =
              "With no operand, it opens the store's latest comparison. RUN is a run's number, a "
              "store, or a store and a number. A and B are profiles, as for `diff`; their "
              "comparison is not saved. In the window, ? lists the keys.",
          .flags = flags,
          .examples = {"perfdiff gui", "perfdiff gui nightly.db 3 --view timeline",
                       "perfdiff gui before.json after.json",
                       "perfdiff gui --view flame --finding 1 --screenshot flame.png"},
          .run = start_gui};
}

}  // namespace perfdiff::cli
