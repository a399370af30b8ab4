#include "analyzer/gain.h"

#include <algorithm>
#include <cmath>

#include "analyzer/align/align.h"
#include "analyzer/stats/averages.h"
#include "analyzer/stats/launch_times.h"
#include "analyzer/stats/t_interval.h"

namespace perfdiff {
namespace {

// Of each look. It is laxer than a verdict's: an experiment tests one effect, of a size that was
// predicted beforehand, and has to show half of that size as well.
constexpr double gain_error_rate = 0.01;

// One launch pair's part of the time, as shares of the whole time without the change.
struct Shares {
  double before = 0;
  double after = 0;
};

// On a linear scale, where the noise of a side that became 30 times faster is as small as it is.
std::optional<Estimate> gain_of(const std::vector<Shares>& by_launch) {
  if (by_launch.size() < 2) return std::nullopt;
  std::vector<double> gains;
  double size = 0;
  for (const auto& [before, after] : by_launch) {
    gains.push_back(before - after);
    size += before / by_launch.size();
  }
  const double gain = stats::mean(gains);
  const double margin = stats::t_margin(gains, gain_error_rate, size);
  return Estimate{gain, {gain - margin, std::min(gain + margin, size)}};
}

std::optional<Estimate> gain_in(const ProfilePair& pair, const Match& ops) {
  const stats::PairedTimes times = stats::time_launch_pairs(pair.a, pair.b);
  std::vector<Shares> by_launch(times.a.size());
  for (size_t i = 0; i < by_launch.size(); ++i) {
    const double ratio = times.b[i].us / times.a[i].us;
    for (const int op : ops.a_ops) by_launch[i].before += times.a[i].shares[op];
    for (const int op : ops.b_ops) by_launch[i].after += times.b[i].shares[op] * ratio;
  }
  return gain_of(by_launch);
}

Match groups_holding(const ProfilePair& pair, const std::set<std::string>& names) {
  const auto is_named = [&](int op) { return names.contains(pair.a.ops[op].name); };
  Match all;
  for (const Match& match : align(pair.a, pair.b)) {
    if (std::ranges::none_of(match.a_ops, is_named)) continue;
    all.a_ops.insert(all.a_ops.end(), match.a_ops.begin(), match.a_ops.end());
    all.b_ops.insert(all.b_ops.end(), match.b_ops.begin(), match.b_ops.end());
  }
  return all;
}

using Record = std::vector<std::string_view>;

Record record_of(const Profile& profile, size_t index) {
  const Op& op = profile.ops[index];
  Record record{op.name};
  if (!op.inputs.empty()) record.emplace_back(op.inputs.front().layout);
  if (!op.outputs.empty()) record.emplace_back(op.outputs.front().layout);
  if (!profile.launches.empty() && index < profile.launches.front().choices.size()) {
    const Choice& choice = profile.launches.front().choices[index];
    record.insert(record.end(), {choice.implementation, choice.schedule, choice.schedule_source});
  }
  return record;
}

std::set<Record> records_of(const Profile& profile) {
  std::set<Record> records;
  for (size_t op = 0; op < profile.ops.size(); ++op) records.insert(record_of(profile, op));
  return records;
}

void drop_unchanged(std::vector<int>& ops, const Profile& side, const Profile& other_side) {
  const std::set<Record> others = records_of(other_side);
  std::erase_if(ops, [&](int op) { return others.contains(record_of(side, op)); });
}

}  // namespace

std::optional<Estimate> total_gain(const ProfilePair& pair) {
  const stats::PairedTimes times = stats::time_launch_pairs(pair.a, pair.b);
  std::vector<Shares> by_launch(times.a.size());
  for (size_t i = 0; i < by_launch.size(); ++i) by_launch[i] = {1, times.b[i].us / times.a[i].us};
  return gain_of(by_launch);
}

std::optional<Estimate> first_call_gain(const ProfilePair& pair) {
  std::vector<Shares> by_launch;
  for (const size_t i : stats::paired_launches(pair.a, pair.b)) {
    const std::optional<Iteration>& before = pair.a.launches[i].first_call;
    const std::optional<Iteration>& after = pair.b.launches[i].first_call;
    if (!before || !after || before->span.duration_ns <= 0) continue;
    by_launch.push_back(
        {1, static_cast<double>(after->span.duration_ns) / before->span.duration_ns});
  }
  return gain_of(by_launch);
}

std::optional<Estimate> gain_in_groups(const ProfilePair& pair, const std::set<std::string>& ops) {
  return gain_in(pair, groups_holding(pair, ops));
}

std::optional<Estimate> gain_in_changed_ops(const ProfilePair& pair,
                                            const std::set<std::string>& ops) {
  Match changed = groups_holding(pair, ops);
  drop_unchanged(changed.a_ops, pair.a, pair.b);
  drop_unchanged(changed.b_ops, pair.b, pair.a);
  return gain_in(pair, changed);
}

std::optional<Estimate> speedup_of(const ProfilePair& pair, int a_op, int b_op) {
  const stats::PairedTimes times = stats::time_launch_pairs(pair.a, pair.b);
  std::vector<double> logs;
  for (size_t i = 0; i < times.a.size(); ++i) {
    const double before_us = times.a[i].shares[a_op] * times.a[i].us;
    const double after_us = times.b[i].shares[b_op] * times.b[i].us;
    if (before_us > 0 && after_us > 0) logs.push_back(std::log(before_us / after_us));
  }
  if (logs.size() < 2) return std::nullopt;
  const double factor = std::exp(stats::mean(logs));
  return Estimate{factor, *stats::t_interval(factor, logs, gain_error_rate)};
}

bool ran_alike(const ProfilePair& pair) { return records_of(pair.a) == records_of(pair.b); }

}  // namespace perfdiff
