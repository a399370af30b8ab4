#include "analyzer/stats/launch_times.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>

#include "analyzer/op_facts.h"
#include "analyzer/stats/averages.h"

namespace perfdiff::stats {
namespace {

// A call shorter than the clock's tick still took time.
double duration_ns(const Iteration& iteration) {
  return std::max<int64_t>(iteration.span.duration_ns, 1);
}

double log_duration(const Iteration& iteration) { return std::log(duration_ns(iteration)); }

double typical_log_duration(const Launch& launch) {
  std::vector<double> logs;
  logs.reserve(launch.iterations.size());
  for (const Iteration& iteration : launch.iterations) logs.push_back(log_duration(iteration));
  return midmean(std::move(logs));
}

// Spikes land in a different op each time, so the ops' typical times add up to less than a typical
// call. Scaling their shares to the share that ops typically cover leaves only the true gaps over.
std::vector<double> typical_shares(const Launch& launch, size_t op_count) {
  std::vector<std::vector<double>> observed(op_count);
  std::vector<double> covered;
  for (const Iteration& iteration : launch.iterations) {
    if (iteration.ops.empty()) continue;
    covered.push_back(0);
    for (std::vector<double>& of_op : observed) of_op.push_back(0);
    for (const OpSample& sample : iteration.ops) {
      const double share = sample.span.duration_ns / duration_ns(iteration);
      observed.at(sample.op).back() += share;
      covered.back() += share;
    }
  }

  std::vector<double> shares(op_count);
  if (covered.empty()) return shares;
  for (size_t op = 0; op < op_count; ++op) shares[op] = midmean(std::move(observed[op]));
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  const double scale = sum > 0 ? midmean(std::move(covered)) / sum : 0;
  for (double& share : shares) share *= scale;
  return shares;
}

LaunchTime launch_time(const Profile& profile, const Launch& launch, double log_ns_per_call) {
  return {.us = std::exp(log_ns_per_call) / 1e3 / samples_per_call(profile),
          .shares = typical_shares(launch, profile.ops.size())};
}

std::map<int, std::vector<double>> log_durations_by_turn(const Launch& launch) {
  std::map<int, std::vector<double>> turns;
  for (const Iteration& iteration : launch.iterations) {
    turns[iteration.turn].push_back(log_duration(iteration));
  }
  return turns;
}

// Absent when most turns have no neighbour, as when the sides ran one at a time.
std::optional<double> paired_log_ratio(const Launch& a, const Launch& b) {
  const auto a_turns = log_durations_by_turn(a);
  const auto b_turns = log_durations_by_turn(b);
  std::vector<double> differences;
  size_t shared_turns = 0;
  for (const auto& [turn, a_logs] : a_turns) {
    const auto neighbour = b_turns.find(turn);
    if (neighbour == b_turns.end()) continue;
    ++shared_turns;
    // One difference an iteration, not one a turn, so that a spike spoils only its own.
    const std::vector<double>& b_logs = neighbour->second;
    const size_t count = std::max(a_logs.size(), b_logs.size());
    for (size_t i = 0; i < count; ++i) {
      differences.push_back(b_logs[i * b_logs.size() / count] - a_logs[i * a_logs.size() / count]);
    }
  }
  if (2 * shared_turns <= std::max(a_turns.size(), b_turns.size())) return std::nullopt;
  return midmean(std::move(differences));
}

}  // namespace

std::vector<LaunchTime> time_launches(const Profile& profile) {
  std::vector<LaunchTime> times;
  for (const Launch& launch : profile.launches) {
    if (launch.iterations.empty()) continue;
    times.push_back(launch_time(profile, launch, typical_log_duration(launch)));
  }
  return times;
}

std::vector<size_t> paired_launches(const Profile& a, const Profile& b) {
  std::vector<size_t> paired;
  for (size_t i = 0; i < std::min(a.launches.size(), b.launches.size()); ++i) {
    if (!a.launches[i].iterations.empty() && !b.launches[i].iterations.empty()) paired.push_back(i);
  }
  return paired;
}

PairedTimes time_launch_pairs(const Profile& a, const Profile& b) {
  PairedTimes times;
  for (const size_t i : paired_launches(a, b)) {
    const Launch& a_launch = a.launches[i];
    const Launch& b_launch = b.launches[i];
    const double a_log = typical_log_duration(a_launch);
    const double b_log = typical_log_duration(b_launch);
    const double middle = (a_log + b_log) / 2;
    const double log_ratio = paired_log_ratio(a_launch, b_launch).value_or(b_log - a_log);
    times.a.push_back(launch_time(a, a_launch, middle - log_ratio / 2));
    times.b.push_back(launch_time(b, b_launch, middle + log_ratio / 2));
  }
  return times;
}

}  // namespace perfdiff::stats
