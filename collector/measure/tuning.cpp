#include "collector/measure/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "collector/measure/remote_worker.h"

namespace perfdiff {
namespace {

using protocol::TunedWorkload;

template <typename Number, typename Part>
Number sum_over(const std::vector<TunedWorkload>& workloads, Part part) {
  return std::transform_reduce(workloads.begin(), workloads.end(), Number{}, std::plus(), part);
}

double model_us(const std::vector<TunedWorkload>& workloads,
                std::optional<double> TunedWorkload::* time) {
  return sum_over<double>(workloads, [&](const TunedWorkload& workload) {
    const bool has_both = workload.heuristic_us && workload.tuned_us;
    return has_both ? *(workload.*time) * static_cast<double>(workload.ops.size()) : 0;
  });
}

void warn_of_wrong_outputs(Tuning& tuning) {
  for (const TunedWorkload& workload : tuning.workloads) {
    for (const std::string& schedule : workload.wrong) {
      tuning.warnings.push_back(
          fmt::format("`{}` gave a wrong result for {} {}. The log marks it, and no run takes it "
                      "from there. This is a bug in perfdiff's compiler; please report it.",
                      schedule, workload.op, workload.shape));
    }
  }
}

}  // namespace

int64_t Tuning::covered() const {
  return std::ranges::count(workloads, true, &TunedWorkload::covered);
}

int64_t Tuning::tried() const {
  return sum_over<int64_t>(workloads, std::mem_fn(&TunedWorkload::tried));
}

int64_t Tuning::untried() const {
  return sum_over<int64_t>(workloads, std::mem_fn(&TunedWorkload::untried));
}

double Tuning::heuristic_us() const { return model_us(workloads, &TunedWorkload::heuristic_us); }
double Tuning::tuned_us() const { return model_us(workloads, &TunedWorkload::tuned_us); }

Tuning tune(const Config& config, double budget_seconds,
            const std::function<void(const Tuning& so_far)>& on_progress) {
  const auto start = std::chrono::steady_clock::now();
  RemoteWorker worker(config);
  Tuning tuning;
  const auto ask = [&](const protocol::Request& request) {
    protocol::Reply reply = worker.exchange(request);
    if (!reply.workloads) worker.reject_reply("it has no `workloads`");
    tuning.workloads = std::move(*reply.workloads);
    std::ranges::move(reply.profile.warnings, std::back_inserter(tuning.warnings));
    tuning.seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  };
  ask({.name = "tune_start", .config = load_request(config).config});
  tuning.earlier_trials = tuning.tried();
  while (tuning.covered() < std::ssize(tuning.workloads) ||
         (tuning.seconds < budget_seconds && tuning.untried() > 0)) {
    on_progress(tuning);
    const int64_t tried = tuning.tried();
    ask({.name = "tune_step"});
    if (tuning.tried() <= tried) worker.reject_reply("it tried nothing");
  }
  warn_of_wrong_outputs(tuning);
  return tuning;
}

}  // namespace perfdiff
