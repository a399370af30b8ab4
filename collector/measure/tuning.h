#pragma once

#include <functional>
#include <string>
#include <vector>

#include "collector/config/config.h"
#include "collector/protocol/tuning.h"

namespace perfdiff {

struct Tuning {
  std::vector<protocol::TunedWorkload> workloads;
  double seconds = 0;
  int64_t earlier_trials = 0;  // those that the log had already
  std::vector<std::string> warnings;

  int64_t covered() const;
  int64_t tried() const;
  int64_t untried() const;
  // Of one call of the model, as the sum of its ops' times alone.
  double heuristic_us() const;
  double tuned_us() const;
};

// Has a worker search for schedules, and append them to the config's `tuning_log`, until nothing is
// left to try or the budget ends. Every workload is covered, even past the budget.
// Throws InputError or WorkerError.
Tuning tune(const Config& config, double budget_seconds,
            const std::function<void(const Tuning& so_far)>& on_progress);

}  // namespace perfdiff
