#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/output.h"
#include "cli/report/json.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"
#include "rules/catalogue.h"

namespace perfdiff::cli {
namespace {

const RuleText& rule_named(const std::vector<RuleText>& rules, const std::string& typed) {
  std::string name = typed;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return letter == '_' || letter == ' ' ? '-' : std::tolower(letter);
  });
  const auto found = std::ranges::find(rules, name, &RuleText::name);
  if (found != rules.end()) return *found;

  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const RuleText& rule : rules) names.emplace_back(rule.name);
  throw InputError(fmt::format("there is no rule '{}'. Did you mean {}? This release has {}.",
                               typed, nearest_word(name, names), fmt::join(names, ", ")));
}

std::string list_text(const std::vector<RuleText>& rules) {
  std::vector<std::pair<std::string, std::string>> terms;
  terms.reserve(rules.size());
  for (const RuleText& rule : rules) terms.emplace_back(rule.name, rule.summary);
  report::Page page(output_screen());
  page.definitions(terms, 0);
  page.gap();
  page.paragraph("For more on one of them: `perfdiff explain RULE`");
  return page.text();
}

std::string rule_text(const RuleText& rule) {
  report::Page page(output_screen());
  page.labelled({fmt::format("{}   ", rule.name), report::Tone::strong}, std::string(rule.summary));
  for (const auto& [heading, text] : {std::pair{"What it means", rule.meaning},
                                      {"The evidence", rule.evidence},
                                      {"What looks like it, and is not", rule.look_alike},
                                      {"The fix", rule.fix}}) {
    page.heading(heading);
    page.paragraph(std::string(text), 2);
  }
  return page.text();
}

void explain(const Arguments& arguments) {
  const Output output(arguments, files_in_use(arguments));
  const std::vector<RuleText> rules = rule_texts();
  if (arguments.operands.empty()) return output.deliver(list_text(rules), report::json_text(rules));
  const RuleText& rule = rule_named(rules, arguments.operands[0]);
  output.deliver(rule_text(rule), report::json_text(std::span(&rule, 1)));
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .operands = "[RULE]",
          .most_operands = 1,
          .summary = "Say what a cause means, and how to fix it",
          .description =
              "RULE is the name that a finding has in a report. Without it, the rules are "
              "listed.",
          .examples = {"perfdiff explain lost-fusion"},
          .run = explain};
}

}  // namespace perfdiff::cli
