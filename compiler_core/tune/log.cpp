#include "compiler_core/tune/log.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "compiler_core/select/schedule_text.h"

namespace perfdiff::compiler {
namespace {

// From the field whose difference says most that it is another op, to the one that says least.
constexpr std::array<std::string_view, 6> miss_fields = {"shape",  "type",   "batch",
                                                         "target", "layout", "epilogue"};

using MissValues = std::array<std::string, miss_fields.size()>;

MissValues miss_values_of(const Workload& workload) {
  return {workload.shape,  workload.type,   std::to_string(workload.batch),
          workload.target, workload.layout, workload.epilogue};
}

// Less is nearer.
auto workload_distance(const Workload& wanted, const Workload& found) {
  std::array<bool, miss_fields.size()> differs{};
  std::ranges::transform(miss_values_of(wanted), miss_values_of(found), differs.begin(),
                         std::not_equal_to());
  const auto unshared = wanted.shape.end() - std::ranges::mismatch(wanted.shape, found.shape).in1;
  return std::tuple(differs, unshared, std::abs(wanted.batch - found.batch));
}

LogLookup miss_against(const Workload& workload, const Workload& nearest) {
  const MissValues wanted = miss_values_of(workload);
  const MissValues found = miss_values_of(nearest);
  LogLookup lookup{"miss"};
  for (size_t i = 0; i < miss_fields.size(); ++i) {
    if (wanted[i] == found[i]) continue;
    if (lookup.field.empty()) {
      lookup = {"miss", std::string(miss_fields[i]), wanted[i], found[i]};
    } else {
      lookup.note +=
          fmt::format("{}{}", lookup.note.empty() ? "it also differs in " : ", ", miss_fields[i]);
    }
  }
  return lookup;
}

bool is_selectable(const Trial& trial, std::span<const Trial> siblings) {
  return trial.outcome == Trial::Outcome::ok &&
         std::ranges::none_of(siblings, [&](const Trial& other) {
           return other.outcome == Trial::Outcome::wrong && other.schedule == trial.schedule &&
                  other.implementation == trial.implementation;
         });
}

std::set<std::string> tuned_implementations(std::span<const Trial> trials) {
  std::set<std::string> names;
  for (const Trial& trial : trials) {
    if (is_selectable(trial, trials)) names.insert(trial.implementation);
  }
  return names;
}

}  // namespace

TuningHost host_of(const CompileOptions& options) { return {options.target.cpu, options.threads}; }

void TuningLog::add(const Workload& workload, Trial trial) {
  std::vector<Trial>& trials = trials_[workload];
  if (std::ranges::count(trials, trial) == 0) trials.push_back(std::move(trial));
}

std::span<const Trial> TuningLog::trials_of(const Workload& workload) const {
  const auto found = trials_.find(workload);
  return found == trials_.end() ? std::span<const Trial>() : found->second;
}

std::vector<Trial> TuningLog::best_trials(const Workload& workload,
                                          const std::vector<const Implementation*>& implementations,
                                          const TuningHost& host) const {
  const auto rank = [&](const Trial& trial) {
    return std::tuple(trial.host.cpu != host.cpu, trial.host.threads != host.threads, trial.us,
                      trial.implementation, schedule_text(trial.schedule), trial.host.cpu);
  };
  const std::span<const Trial> trials = trials_of(workload);
  std::vector<Trial> best;
  for (const Implementation* implementation : implementations) {
    const Trial* own = nullptr;
    for (const Trial& trial : trials) {
      if (trial.implementation != implementation->name || !is_selectable(trial, trials)) continue;
      if (own == nullptr || rank(trial) < rank(*own)) own = &trial;
    }
    if (own == nullptr) continue;
    best.insert(std::ranges::upper_bound(best, rank(*own), {}, rank), *own);
  }
  return best;
}

LogLookup TuningLog::miss(const Workload& workload,
                          const std::vector<const Implementation*>& implementations) const {
  if (const auto others = tuned_implementations(trials_of(workload)); !others.empty()) {
    std::vector<std::string_view> names(implementations.size());
    std::ranges::transform(implementations, names.begin(), &Implementation::name);
    return {"miss", "implementation", fmt::to_string(fmt::join(names, ",")),
            fmt::to_string(fmt::join(others, ","))};
  }
  const Workload* nearest = nullptr;
  for (const auto& [logged, trials] : trials_) {
    if (logged.op != workload.op || tuned_implementations(trials).empty()) continue;
    if (nearest == nullptr ||
        workload_distance(workload, logged) < workload_distance(workload, *nearest)) {
      nearest = &logged;
    }
  }
  return nearest == nullptr ? LogLookup{"miss"} : miss_against(workload, *nearest);
}

}  // namespace perfdiff::compiler
