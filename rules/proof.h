#pragma once

#include <optional>
#include <span>

#include "analyzer/comparison.h"
#include "collector/profile/trial.h"
#include "rules/finding.h"

// What the trials so far say about one finding. It is pure, so a stored run is judged as it was
// live. docs/experiments.md gives the rules.
namespace perfdiff::rules {

struct Case {
  const Profile& a;
  const Profile& b;
  const Comparison& comparison;
  const Finding& finding;
  std::span<const Trial> trials;  // of every finding

  const Trial* trial_for(const TrialPlan& plan) const;  // null if it has not been run
};

struct Ruling {
  Status status = Status::suspected;
  std::string reason;
  std::optional<Proof> proof;
  std::vector<TrialPlan> wanted;  // the trials that would say more, the most telling first
};

Ruling rule_on(const Case& tried);

// The stopping rule for one of the wanted trials: true once it has answered its question.
bool is_answered(const Case& tried, const TrialPlan& plan, const ProfilePair& so_far);

}  // namespace perfdiff::rules
