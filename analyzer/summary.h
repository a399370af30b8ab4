#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/interval.h"
#include "analyzer/roofline.h"
#include "analyzer/stats/launch_times.h"
#include "collector/profile/profile.h"

// Where one build's time goes. Fields named `us` are steady-state microseconds per sample, unless
// they say otherwise.
namespace perfdiff {

struct OpSummary {
  double us = 0;
  double share = 0;  // of the total, from 0 to 1
  std::optional<double> flops_per_second;
  std::optional<double> bytes_per_second;
  std::optional<RooflinePosition> roofline;
  Counters counters;  // per call: the median over launches
  Choice choice;      // what most launches ran
};

struct PhaseTime {
  std::string name;
  double us = 0;
};

// What comes before steady state: medians over launches, per process or per call, not per sample.
struct Startup {
  int launches = 0;
  std::optional<bool> kernel_cache_warm;
  std::vector<PhaseTime> phases;  // in the order in which they run
  double setup_us = 0;            // the phases together
  std::optional<double> first_call_us;
};

struct Summary {
  double us = 0;
  std::optional<Interval> interval_us;  // at 95% confidence; absent with one launch
  std::vector<OpSummary> ops;           // by index into Profile::ops
  double unattributed_us = 0;           // `us` less the ops
  std::optional<double> first_call_us;  // per call: the median over all launches
  std::vector<Startup> startups;        // one for each state of the kernel cache seen, cold first
  std::optional<int64_t> peak_memory_bytes;
  int launches = 0;                   // those that the steady-state times come from
  int iterations = 0;                 // in all launches
  std::vector<std::string> warnings;  // from the analysis; the Profile holds those from measuring
};

Summary summarize(const Profile& profile);

// The same, from launch times that were worked out with the help of another build's.
Summary summarize(const Profile& profile, const std::vector<stats::LaunchTime>& times);

// The stopping rule for measure_one().
bool is_settled(const Profile& profile);

}  // namespace perfdiff
