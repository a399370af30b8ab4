#include "analyzer/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "analyzer/align/align.h"
#include "analyzer/stats/averages.h"
#include "analyzer/stats/launch_times.h"
#include "analyzer/stats/looks.h"
#include "analyzer/stats/t_interval.h"

namespace perfdiff {
namespace {

// A group is flagged only if it moved by this much of itself, and by this much of the total.
constexpr double group_threshold = 0.05;
constexpr double least_notable_share = 0.005;

// Processes differ by luck in ways that are not bell-shaped, which a handful of launches can hide.
// Only a change too large for such luck stops a comparison earlier than this.
constexpr int trusted_launches = 8;
constexpr double unmistakable_ratio = 3;

// A change is located once flagged groups carry this much of it. It gets a few looks to be.
constexpr double located_share = 2.0 / 3;
constexpr int looks_to_locate = 2;

// Stands in for a time that one launch's clock was too coarse to see.
constexpr double shortest_us = 1e-3;

bool is_change(Verdict verdict) {
  return verdict == Verdict::regression || verdict == Verdict::improvement;
}

std::vector<double> log_ratios(std::span<const Times> by_launch) {
  std::vector<double> logs;
  for (const Times& times : by_launch) {
    logs.push_back(std::log(std::max(times.b_us, shortest_us) / std::max(times.a_us, shortest_us)));
  }
  return logs;
}

Verdict verdict_of(double ratio, const std::optional<Interval>& interval, double threshold) {
  if (!interval) return Verdict::inconclusive;
  const double limit = 1 + threshold;
  if (interval->low > 1 && ratio > limit) return Verdict::regression;
  if (interval->high < 1 && ratio < 1 / limit) return Verdict::improvement;
  if (interval->low >= 1 / limit && interval->high <= limit) return Verdict::no_change;
  return Verdict::inconclusive;
}

// With ops on one side only there is no ratio, and no doubt about the direction.
Verdict one_sided_verdict(const Times& times, size_t launches, double notable_us) {
  if (launches < 2) return Verdict::inconclusive;
  if (std::abs(times.added_us()) <= notable_us) return Verdict::no_change;
  return times.added_us() > 0 ? Verdict::regression : Verdict::improvement;
}

struct Test {
  double error_rate = 0;
  double threshold = 0;
  double notable_us = 0;
};

void judge(Change& change, std::span<const Times> by_launch, const Test& test) {
  if (change.a_us <= 0 || change.b_us <= 0) {
    change.verdict = one_sided_verdict(change, by_launch.size(), test.notable_us);
    return;
  }
  change.ratio = change.b_us / change.a_us;
  change.interval = stats::t_interval(*change.ratio, log_ratios(by_launch), test.error_rate);
  const double notable_change = test.notable_us / std::min(change.a_us, change.b_us);
  change.verdict =
      verdict_of(*change.ratio, change.interval, std::max(test.threshold, notable_change));
}

// The groups share their error rate by size, so that the ones that matter get most of it.
void judge_all(Comparison& comparison, std::span<const Times> totals, double error_rate) {
  judge(comparison.total, totals, {.error_rate = error_rate, .threshold = comparison.threshold});
  double all_us = 0;
  for (const Group& group : comparison.groups) all_us += group.a_us + group.b_us;
  for (Group& group : comparison.groups) {
    const double share = all_us > 0 ? (group.a_us + group.b_us) / all_us : 0;
    judge(group, group.by_launch,
          {.error_rate = error_rate * share,
           .threshold = group_threshold,
           .notable_us = least_notable_us(comparison)});
  }
}

double time_of(const std::vector<int>& ops, const Summary& summary) {
  double us = 0;
  for (const int op : ops) us += summary.ops[op].us;
  return us;
}

double time_of(const std::vector<int>& ops, const stats::LaunchTime& launch) {
  double share = 0;
  for (const int op : ops) share += launch.shares[op];
  return share * launch.us;
}

void add_groups(const Profile& a, const Profile& b, const stats::PairedTimes& times,
                Comparison& comparison) {
  comparison.unattributed = {comparison.total.a_us, comparison.total.b_us};
  for (Match& match : align(a, b)) {
    Group group;
    group.a_ops = std::move(match.a_ops);
    group.b_ops = std::move(match.b_ops);
    group.a_us = time_of(group.a_ops, comparison.a);
    group.b_us = time_of(group.b_ops, comparison.b);
    for (size_t i = 0; i < times.a.size(); ++i) {
      group.by_launch.push_back(
          {time_of(group.a_ops, times.a[i]), time_of(group.b_ops, times.b[i])});
    }
    comparison.unattributed.a_us -= group.a_us;
    comparison.unattributed.b_us -= group.b_us;
    comparison.groups.push_back(std::move(group));
  }
}

bool is_located(const Comparison& comparison) {
  double flagged_us = 0;
  for (const Group& group : comparison.groups) {
    if (group.verdict == comparison.total.verdict) flagged_us += group.added_us();
  }
  return flagged_us / comparison.total.added_us() >= located_share;
}

bool was_clear_some_looks_ago(const Comparison& comparison, std::span<const Times> totals) {
  const int look = stats::looks_within(comparison.launch_pairs) - 1 - looks_to_locate;
  if (look < 0) return false;
  const std::vector<double> logs = log_ratios(totals.first(stats::planned_looks[look]));
  const double ratio = std::exp(stats::mean(logs));
  const auto interval = stats::t_interval(ratio, logs, stats::error_rate_of_planned_look);
  return verdict_of(ratio, interval, comparison.threshold) == comparison.total.verdict;
}

bool stops_here(const Comparison& comparison, std::span<const Times> totals) {
  const Change& total = comparison.total;
  if (total.verdict == Verdict::inconclusive) return false;
  const bool unmistakable =
      total.interval->low > unmistakable_ratio || total.interval->high < 1 / unmistakable_ratio;
  if (comparison.launch_pairs < trusted_launches && !unmistakable) return false;
  return !is_change(total.verdict) || is_located(comparison) ||
         was_clear_some_looks_ago(comparison, totals);
}

std::string how_to_settle(const Comparison& comparison) {
  const Change& total = comparison.total;
  if (!total.ratio) return "The two sides have no timed launch in common, so nothing is compared.";
  if (!total.interval) {
    return "One launch a side cannot show how much launches vary, so the ratio has no interval. "
           "To settle it, measure at least three a side, in turns, as `perfdiff run` does.";
  }
  const bool leans_to_change = std::abs(std::log(*total.ratio)) > std::log1p(comparison.threshold);
  return fmt::format(
      "After {} launch pairs, {} is neither shown nor ruled out. To settle it, raise --budget{}, "
      "or measure on a quieter machine.",
      comparison.launch_pairs,
      leans_to_change ? (*total.ratio > 1 ? "a slowdown" : "a speed-up")
                      : fmt::format("a change of {:g}%", 100 * comparison.threshold),
      leans_to_change ? "" : " or --threshold");
}

void add_warnings(const Profile& a, const Profile& b, Comparison& comparison) {
  std::vector<std::string>& warnings = comparison.warnings;
  if (comparison.total.verdict == Verdict::inconclusive) {
    warnings.push_back(how_to_settle(comparison));
  }
  const size_t launches = std::max(a.launches.size(), b.launches.size());
  if (const size_t unpaired = launches - comparison.launch_pairs; unpaired > 0) {
    warnings.push_back(fmt::format(
        "{} of {} launches were not timed on both sides, and are left out.", unpaired, launches));
  }
  if (a.batch.has_value() != b.batch.has_value() && a.batch.value_or(1) != b.batch.value_or(1)) {
    warnings.push_back(
        fmt::format("{}'s batch size is unknown, so its times are per call, not per sample.",
                    a.batch ? "B" : "A"));
  }
  for (const std::string& warning : comparison.a.warnings) warnings.push_back("A: " + warning);
  for (const std::string& warning : comparison.b.warnings) warnings.push_back("B: " + warning);
}

struct Look {
  Comparison comparison;
  bool settled = false;
};

// Whether the measurement stopped by choice or for want of time follows from the data alone, so
// stored Profiles are judged exactly as they were live.
Look look_at(const Profile& a, const Profile& b, const CompareOptions& options) {
  const stats::PairedTimes times = stats::time_launch_pairs(a, b);
  Comparison comparison{.a = summarize(a, times.a),
                        .b = summarize(b, times.b),
                        .launch_pairs = static_cast<int>(times.a.size()),
                        .threshold = options.threshold};
  comparison.total.a_us = comparison.a.us;
  comparison.total.b_us = comparison.b.us;
  add_groups(a, b, times, comparison);
  std::vector<Times> totals;
  totals.reserve(times.a.size());
  for (size_t i = 0; i < times.a.size(); ++i) totals.push_back({times.a[i].us, times.b[i].us});

  bool settled = false;
  if (stats::is_planned_look(comparison.launch_pairs)) {
    judge_all(comparison, totals, stats::error_rate_of_planned_look);
    settled = stops_here(comparison, totals);
  }
  if (!settled) {
    judge_all(comparison, totals, stats::error_rate_of_last_look(comparison.launch_pairs));
  }
  return {std::move(comparison), settled};
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::no_change: return "no-change";
    case Verdict::regression: return "regression";
    case Verdict::improvement: return "improvement";
    case Verdict::inconclusive: break;
  }
  return "inconclusive";
}

Comparison compare(const Profile& a, const Profile& b, const CompareOptions& options) {
  Comparison comparison = look_at(a, b, options).comparison;
  add_warnings(a, b, comparison);
  return comparison;
}

Change pool_groups(const Comparison& comparison, const std::vector<int>& groups,
                   double error_rate) {
  const auto add = [](Times& sum, const Times& part) {
    sum.a_us += part.a_us;
    sum.b_us += part.b_us;
  };
  Change pooled;
  std::vector<Times> by_launch(comparison.launch_pairs);
  for (const int index : groups) {
    const Group& group = comparison.groups[index];
    add(pooled, group);
    for (size_t i = 0; i < by_launch.size(); ++i) add(by_launch[i], group.by_launch[i]);
  }
  judge(pooled, by_launch, {.error_rate = error_rate, .notable_us = least_notable_us(comparison)});
  return pooled;
}

double least_notable_us(const Comparison& comparison) {
  return least_notable_share * std::min(comparison.total.a_us, comparison.total.b_us);
}

bool is_settled(const Profile& a, const Profile& b, const CompareOptions& options) {
  if (!stats::is_planned_look(static_cast<int>(stats::paired_launches(a, b).size()))) return false;
  return look_at(a, b, options).settled;
}

}  // namespace perfdiff
