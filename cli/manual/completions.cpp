#include <fmt/format.h>

#include "cli/manual/manual.h"
#include "collector/config/words.h"
#include "rules/catalogue.h"

namespace perfdiff::cli {
namespace {

// What to offer for an operand or a flag's value, in each shell's terms.
struct Offer {
  std::string bash;  // a statement
  std::string zsh;   // an action of _arguments
  std::string fish;  // flags of `complete`
};

Offer offer_nothing() { return {":", " ", "-f"}; }
Offer offer_files() { return {"compopt -o default", "_files", "-F"}; }

Offer offer_words(const std::string& words) {
  return {fmt::format("words='{}'", words), fmt::format("({})", words),
          fmt::format("-f -a '{}'", words)};
}

template <typename Named>
std::string names_of(const std::vector<Named>& all) {
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const Named& one : all) names.emplace_back(one.name);
  return fmt::to_string(fmt::join(names, " "));
}

Offer offer_for(const Flag& flag) {
  if (flag.value == "FILE") return offer_files();
  if (flag.value == "DIR") {
    return {"compopt -o dirnames", "_files -/", "-f -a '(__fish_complete_directories)'"};
  }
  return offer_nothing();
}

Offer offer_for(const Command& command) {
  if (command.operands == "[RULE]") return offer_words(names_of(rule_texts()));
  return command.most_operands == 0 ? offer_nothing() : offer_files();
}

std::vector<std::string> spellings_of(const Flag& flag) {
  if (flag.letter == 0) return {"--" + flag.name};
  return {"--" + flag.name, std::string{'-', flag.letter}};
}

std::string bash_case(const Command& command) {
  std::string values;
  std::vector<std::string> flags;
  for (const Flag& flag : flags_of(command)) {
    flags.push_back(spellings_of(flag).front());
    if (flag.value.empty()) continue;
    values += fmt::format("        {}) {} ;;\n", fmt::join(spellings_of(flag), " | "),
                          offer_for(flag).bash);
  }
  return fmt::format(R"(    {})
      case $previous in
{}        *) if [[ $word == -* ]]; then words='{}'; else {}; fi ;;
      esac ;;
)",
                     command.name, values, fmt::join(flags, " "), offer_for(command).bash);
}

std::string escaped_for_zsh(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("[]:\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string zsh_case(const Command& command) {
  std::string specs;
  for (const Flag& flag : flags_of(command)) {
    const std::string value =
        flag.value.empty()
            ? ""
            : fmt::format(":{}:{}", escaped_for_zsh(flag.value), offer_for(flag).zsh);
    for (const std::string& spelling : spellings_of(flag)) {
      specs += fmt::format(
          "    {} \\\n",
          in_single_quotes(fmt::format("*{}[{}]{}", spelling, escaped_for_zsh(flag.help), value)));
    }
  }
  if (command.most_operands > 0) specs += fmt::format("    '*:operand:{}'", offer_for(command).zsh);
  return fmt::format("  {}) _arguments -S \\\n{} ;;\n", command.name, specs);
}

std::string fish_lines(const Command& command) {
  const std::string start =
      fmt::format("complete -c perfdiff -n '__perfdiff_runs {}'", command.name);
  std::string lines =
      fmt::format("complete -c perfdiff -n __perfdiff_lacks_command -a {} -d {}\n{} {}\n",
                  command.name, in_single_quotes(command.summary), start, offer_for(command).fish);
  for (const Flag& flag : flags_of(command)) {
    lines += fmt::format("{} -l {}", start, flag.name);
    if (flag.letter != 0) lines += fmt::format(" -s {}", flag.letter);
    if (!flag.value.empty()) lines += fmt::format(" -r {}", offer_for(flag).fish);
    lines += fmt::format(" -d {}\n", in_single_quotes(flag.help));
  }
  return lines;
}

}  // namespace

std::string bash_completion(const std::vector<Command>& commands) {
  std::string cases;
  for (const Command& command : commands) cases += bash_case(command);
  return fmt::format(R"(_perfdiff() {{
  local word=$2 previous=$3 command=${{COMP_WORDS[1]}} words=
  ((COMP_CWORD > 1)) || command=
  case $command in
    '') words='{0} help --help --version' ;;
    help) words='{0}' ;;
{1}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _perfdiff perfdiff
)",
                     names_of(commands), cases);
}

std::string zsh_completion(const std::vector<Command>& commands) {
  std::string summaries;
  std::string cases;
  for (const Command& command : commands) {
    summaries += fmt::format("  {}\n",
                             in_single_quotes(fmt::format("{}:{}", command.name, command.summary)));
    cases += zsh_case(command);
  }
  return fmt::format(R"(#compdef perfdiff
local -a summaries=(
{})
if ((CURRENT == 2)); then
  _describe command summaries || compadd -- help --help --version
  return
fi
shift words
((CURRENT--))
case $words[1] in
  help) _describe command summaries ;;
{}esac
)",
                     summaries, cases);
}

std::string fish_completion(const std::vector<Command>& commands) {
  std::string script = fmt::format(R"(function __perfdiff_lacks_command
    test (count (commandline -opc)) = 1
end
function __perfdiff_runs
    contains -- $argv (commandline -opc)[2]
end
complete -c perfdiff -n __perfdiff_lacks_command -f -a 'help --help --version'
complete -c perfdiff -n '__perfdiff_runs help' -f -a '{}'
)",
                                   names_of(commands));
  for (const Command& command : commands) script += fish_lines(command);
  return script;
}

}  // namespace perfdiff::cli
