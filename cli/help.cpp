#include "cli/help.h"

#include <fmt/format.h>

#include "cli/console.h"

namespace perfdiff::cli {
namespace {

using Terms = std::vector<std::pair<std::string, std::string>>;

constexpr int indent = 2;

}  // namespace

std::string usage_of(const Flag& flag) {
  const std::string letter = flag.letter == 0 ? "" : fmt::format("-{}, ", flag.letter);
  return fmt::format("{}--{}{}{}", letter, flag.name, flag.value.empty() ? "" : " ", flag.value);
}

std::string usage_of(const Command& command) {
  const std::string start = "perfdiff " + command.name;
  if (command.operands.empty()) return start + " [FLAGS]";
  const bool flags_go_first = command.operands.starts_with("-- ");
  return flags_go_first ? start + " [FLAGS] " + command.operands
                        : start + " " + command.operands + " [FLAGS]";
}

std::string help_text(const std::vector<Command>& commands) {
  Terms terms;
  for (const Command& command : commands) {
    terms.emplace_back(command.name + " " + command.operands, command.summary);
  }
  report::Page page(output_screen());
  page.paragraph("perfdiff tells you why a model got slower.");
  page.heading("Usage");
  page.paragraph("perfdiff COMMAND [FLAGS]", indent);
  page.heading("Commands");
  page.definitions(terms, indent);
  page.heading("Try it, with no model of your own");
  page.paragraph(commands.front().examples.back(), indent);
  page.gap();
  page.paragraph(
      "`perfdiff COMMAND --help` gives a command's flags; `perfdiff --version`, the release.");
  return page.text();
}

std::string help_text(const Command& command) {
  Terms terms;
  for (const Flag& flag : flags_of(command)) terms.emplace_back(usage_of(flag), flag.help);
  report::Page page(output_screen());
  page.paragraph(command.summary + ".");
  page.heading("Usage");
  page.paragraph(usage_of(command), indent);
  page.gap();
  page.paragraph(command.description, indent);
  page.heading("Flags");
  page.definitions(terms, indent);
  page.heading(command.examples.size() == 1 ? "Example" : "Examples");
  for (const std::string& example : command.examples) page.paragraph(example, indent);
  return page.text();
}

}  // namespace perfdiff::cli
