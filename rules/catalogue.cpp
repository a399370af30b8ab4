#include "rules/catalogue.h"

#include <array>

#include "rules/rule.h"

namespace perfdiff {

std::span<const rules::Rule* const> rules::all_rules() {
  static constexpr std::array list{&fallback_schedule, &lost_fusion, &more_work};
  return list;
}

std::vector<RuleText> rule_texts() {
  std::vector<RuleText> texts;
  for (const rules::Rule* rule : rules::all_rules()) texts.push_back(rule->text);
  return texts;
}

}  // namespace perfdiff
