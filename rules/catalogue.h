#pragma once

#include <string_view>
#include <vector>

namespace perfdiff {

// What `perfdiff explain` and docs/rules.md say about a rule. Each field is one paragraph, not
// wrapped, with config lines in backticks.
struct RuleText {
  std::string_view name;     // "lost-fusion"
  std::string_view summary;  // one line, for a list
  std::string_view meaning;
  std::string_view evidence;
  std::string_view look_alike;
  std::string_view fix;
};

// Every rule, root causes first.
std::vector<RuleText> rule_texts();

}  // namespace perfdiff
