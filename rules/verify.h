#pragma once

#include <functional>
#include <string>
#include <vector>

#include "collector/config/config.h"
#include "collector/profile/trial.h"
#include "rules/diagnosis.h"

// The experiment loop: it tests the top findings, and moves on when one is refuted.
namespace perfdiff {

struct TrialRequest {
  Config before;
  Config after;
  double budget_seconds = 0;
  std::function<bool(const ProfilePair&)> is_settled;
  std::string purpose;  // for a progress line: "testing lost-fusion on A"
};

struct Verification {
  Config a;
  Config b;
  CompareOptions compare;
  double budget_seconds = 0;  // the top finding is tested even past it
  // A std::runtime_error from it is that trial's failure, and the loop goes on.
  std::function<ProfilePair(const TrialRequest&)> measure;
  std::function<void(const Trial&)> on_trial;  // told of each as it ends; may be empty
};

// `measured` is the comparison of the two configs.
Diagnosis diagnose_and_verify(const ProfilePair& measured, const Verification& verification);

}  // namespace perfdiff
