#pragma once

#include <map>
#include <string>

#include "collector/profile/pair.h"

// One measurement of an experiment: a build against the same build with one thing changed.
namespace perfdiff {

// In both maps, an empty value removes the key.
struct TrialPlan {
  // "fix" starts from B's config and "control" from A's. "probe" starts from B's too, and its
  // `setup` names a model of one op.
  std::string role;
  std::map<std::string, std::string> setup;   // config keys for both sides
  std::map<std::string, std::string> change;  // and then for the second alone

  bool operator==(const TrialPlan&) const = default;
};

struct Trial {
  std::string rule;  // the one that asked for it
  TrialPlan plan;
  ProfilePair measured;  // `a` is without the change, and `b` is with it
  std::string failure;   // if it is not empty, nothing was measured
};

}  // namespace perfdiff
