#pragma once

#include <optional>
#include <string>

#include "cli/report/report.h"
#include "rules/experiment.h"

// Which op of a comparison to take out on its own, and how to build it. No I/O.
namespace perfdiff::report {

struct ReproSide {
  Op op;
  Choice choice;
  double us = 0;      // per sample in the model, with what was not fused into it
  int64_t batch = 1;  // the model's
  std::string zoo_model;
  rules::Settings keys;    // of its config file, whose paths are the names of files beside it
  std::string tuning_log;  // the file to copy; empty if there is none
};

struct ReproCase {
  std::optional<Finding> finding;  // that which blames the op, if any does
  ReproSide a;
  ReproSide b;
};

// Copies and conversions are not an op's own work, for a lone op has other ones than in its model.
// Repacking its weights is.
bool is_own_work(const Op& op);

// Each throws InputError for an op that is not there or cannot stand alone. With no `number`, it is
// the top finding, or else the op that slowed most for no known cause.
ReproCase case_of_finding(const ComparisonReport& report, std::optional<int64_t> number);
ReproCase case_of_op(const ComparisonReport& report, const std::string& name);

std::string config_text(const ReproSide& side);

}  // namespace perfdiff::report
