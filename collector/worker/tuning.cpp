#include "collector/worker/tuning.h"

#include <fmt/format.h>

#include "collector/protocol/protocol.h"
#include "collector/worker/inputs.h"
#include "collector/worker/options.h"
#include "compiler_core/optimize.h"
#include "compiler_core/select/schedule_text.h"

namespace perfdiff::worker {

compiler::Tuner tuner_for(const Config& config) {
  const compiler::CompileOptions options = options_of(config);
  if (!options.tuning_log) throw protocol::Malformed("`config` has no `tuning_log`");
  return {compiler::optimize(load_model_with_inputs(config).model.graph, options), options};
}

std::vector<protocol::TunedWorkload> workloads_of(const compiler::Tuner& tuner) {
  std::vector<protocol::TunedWorkload> workloads;
  for (const compiler::WorkloadStatus& status : tuner.status()) {
    protocol::TunedWorkload workload{.op = status.workload.op,
                                     .shape = status.workload.shape,
                                     .ops = status.ops,
                                     .covered = status.is_covered,
                                     .tried = status.tried,
                                     .untried = status.untried,
                                     .heuristic_us = status.heuristic_us};
    if (status.best) {
      workload.tuned_us = status.best->us;
      workload.implementation = status.best->implementation;
      workload.schedule = schedule_text(status.best->schedule);
    }
    for (const compiler::Trial& trial : status.wrong) {
      workload.wrong.push_back(
          fmt::format("{} {}", trial.implementation, schedule_text(trial.schedule)));
    }
    workloads.push_back(std::move(workload));
  }
  return workloads;
}

}  // namespace perfdiff::worker
