#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler_core/compile.h"
#include "compiler_core/tune/workload.h"

namespace perfdiff::compiler {

// Where a trial ran. Only times from one host can be compared.
struct TuningHost {
  std::string cpu;
  int threads = 1;

  bool operator==(const TuningHost&) const = default;
};

TuningHost host_of(const CompileOptions& options);

// One schedule, tried on one workload.
struct Trial {
  enum class Outcome {
    ok,      // its output was checked, so it can be selected
    slower,  // kept only so that it is not tried again
    wrong,
  };

  TuningHost host;
  std::string implementation;
  Schedule schedule;
  Outcome outcome = Outcome::ok;
  double us = 0;  // of one call, if it is ok

  bool operator==(const Trial&) const = default;
};

// What a tuning log holds. No answer depends on the order in which trials were added.
class TuningLog {
 public:
  void add(const Workload& workload, Trial trial);
  std::span<const Trial> trials_of(const Workload& workload) const;

  // The best selectable trial of each implementation that has one, best first. Trials from `host`
  // come before those from its CPU with other threads, and those before any other CPU's.
  std::vector<Trial> best_trials(const Workload& workload,
                                 const std::vector<const Implementation*>& implementations,
                                 const TuningHost& host) const;

  // Why best_trials() found nothing.
  LogLookup miss(const Workload& workload,
                 const std::vector<const Implementation*>& implementations) const;

 private:
  std::map<Workload, std::vector<Trial>> trials_;
};

}  // namespace perfdiff::compiler
