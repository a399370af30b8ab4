#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "analyzer/op_facts.h"
#include "rules/rule.h"
#include "rules/wording.h"

namespace perfdiff::rules {
namespace {

// An op within this factor of its expected time lost nothing worth fixing by falling back.
constexpr double least_slowdown = 1.2;

// Unchanged ops speak for the whole build only if they are this much of A's time.
constexpr double least_control_share = 0.1;

// For one build: no schedule would help much an op that is already this close to its roof, and ops
// that together take less than this share of the time are not worth a finding.
constexpr double good_roofline_share = 0.5;
constexpr double least_share_of_build = 0.02;

constexpr std::string_view what_it_is = "plain loops, with no tiling and no vector instructions";

bool fell_back(const Build& build, int op) {
  return build.choice(op).schedule_source == "fallback";
}

std::string_view dtype_of(const Op& op) {
  return op.inputs.empty() ? std::string_view() : op.inputs.front().dtype;
}

// How much slower the ops that did not change are in B, as with fewer threads. That much of any
// op's slowdown is not its schedule's doing. It is a median by time, so no single op decides it.
double general_slowdown(const Evidence& evidence) {
  const auto& [a, b, comparison, changes] = evidence;
  std::multimap<double, double> us_by_ratio;
  double control_us = 0;
  for (const KeptOp& kept : changes.kept) {
    const double a_us = a.us(kept.a_op);
    if (kept.growth != 1 || a_us <= 0 || fell_back(a, kept.a_op) || fell_back(b, kept.b_op)) {
      continue;
    }
    us_by_ratio.emplace(b.us(kept.b_op) / a_us, a_us);
    control_us += a_us;
  }
  if (control_us < least_control_share * comparison.total.a_us) return 1;
  double seen_us = 0;
  for (const auto& [ratio, us] : us_by_ratio) {
    seen_us += us;
    if (seen_us >= control_us / 2) return std::max(ratio, 1.0);
  }
  return 1;
}

// What A pays for a unit of work, which says what an op that only B has should cost.
class Prices {
 public:
  explicit Prices(const Build& a) {
    for (int op = 0; op < a.op_count(); ++op) {
      by_implementation_[a.choice(op).implementation].add(a, op);
      if (is_heavy(a.op(op))) heavy_.add(a, op);
    }
  }

  // Absent if A has nothing comparable, or falls back on such ops itself.
  std::optional<double> expected_us(const Build& b, int op) const {
    const auto same = by_implementation_.find(b.choice(op).implementation);
    if (same == by_implementation_.end() && !is_heavy(b.op(op))) return std::nullopt;
    const Price& price = same == by_implementation_.end() ? heavy_ : same->second;
    if (price.includes_fallback || price.work <= 0 || b.work(op) <= 0) return std::nullopt;
    return b.work(op) * price.us / price.work;
  }

 private:
  struct Price {
    double us = 0;
    double work = 0;
    bool includes_fallback = false;

    void add(const Build& build, int op) {
      us += build.us(op);
      work += build.work(op);
      includes_fallback = includes_fallback || fell_back(build, op);
    }
  };

  std::map<std::string_view, Price> by_implementation_;
  Price heavy_;
};

std::string ops_text(const Build& build, const std::vector<int>& ops) {
  std::vector<std::string_view> implementations;
  implementations.reserve(ops.size());
  for (const int op : ops) {
    const std::string& implementation = build.choice(op).implementation;
    implementations.push_back(implementation.empty() ? name_of(build.op(op).kind) : implementation);
  }
  return fmt::format("{} ({})", count_text(ops.size(), "op"), tally_text(implementations));
}

std::string fix_for(const Build& build, const std::vector<int>& ops, std::string_view config) {
  constexpr std::string_view value = " = fallback";
  std::set<std::string_view> keys;
  for (const int op : ops) {
    const std::string_view reason = build.choice(op).schedule_reason;
    if (reason.ends_with(value)) keys.insert(reason.substr(0, reason.size() - value.size()));
  }
  if (keys.empty()) return "Give these ops tuned or heuristic schedules, and build again.";
  std::vector<std::string> changes;
  changes.reserve(keys.size());
  for (const std::string_view key : keys) {
    changes.push_back(fmt::format("`{0} = fallback` to `{0} = heuristic`", key));
  }
  return fmt::format("In {}, change {}.", config, list_text(changes));
}

// Ops that B split off from a fused one are left to lost-fusion: fusing them again removes them.
Claim check_pair(const Evidence& evidence) {
  const Build& a = evidence.a;
  const Build& b = evidence.b;
  const double slowdown = general_slowdown(evidence);
  Claim claim;
  std::vector<int> blamed;
  double taken_us = 0;
  double expected_us = 0;
  const auto blame_if_slow = [&](int group, int op, double us_at_speed_of_a) {
    const double expected = us_at_speed_of_a * slowdown;
    if (b.us(op) <= least_slowdown * expected) return;
    claim.us[group] += b.us(op) - expected;
    blamed.push_back(op);
    taken_us += b.us(op);
    expected_us += expected;
  };

  for (const KeptOp& kept : evidence.changes.kept) {
    const bool a_did_too =
        fell_back(a, kept.a_op) && dtype_of(a.op(kept.a_op)) == dtype_of(b.op(kept.b_op));
    if (!fell_back(b, kept.b_op) || a_did_too) continue;
    blame_if_slow(kept.group, kept.b_op, a.us(kept.a_op) * std::max(kept.growth, 1.0));
  }
  const Prices prices(a);
  for (const LoneOp& added : evidence.changes.added) {
    if (!fell_back(b, added.op)) continue;
    if (const auto us = prices.expected_us(b, added.op)) blame_if_slow(added.group, added.op, *us);
  }

  claim.explanation = fmt::format(
      "B ran {} on the fallback schedule: {}. That took {}; going by A, the same work needs "
      "about {}.",
      ops_text(b, blamed), what_it_is, time_text(taken_us), time_text(expected_us));
  claim.fix = fix_for(b, blamed, "B's config");
  return claim;
}

Claim check_one(const Build& build) {
  Claim claim;
  std::vector<int> blamed;
  double taken_us = 0;
  double roof_us = 0;
  bool all_have_roofs = true;
  for (int op = 0; op < build.op_count(); ++op) {
    const std::optional<RooflinePosition>& position = build.summary.ops[op].roofline;
    if (!fell_back(build, op) || (position && position->share >= good_roofline_share)) continue;
    claim.us[op] = build.us(op);
    blamed.push_back(op);
    taken_us += build.us(op);
    if (position) roof_us += position->share * build.us(op);
    all_have_roofs = all_have_roofs && position;
  }
  if (taken_us <= least_share_of_build * build.summary.us) return {};

  claim.explanation = fmt::format(
      "{} ran on the fallback schedule: {}. That took {}, or {:.0f}% of the model's time.",
      ops_text(build, blamed), what_it_is, time_text(taken_us), 100 * taken_us / build.summary.us);
  if (all_have_roofs) {
    claim.explanation += fmt::format(" At this machine's peak speed, the same work would take {}.",
                                     time_text(roof_us));
  }
  claim.fix = fix_for(build, blamed, "the config");
  return claim;
}

}  // namespace

constinit const Rule fallback_schedule{
    .text = {.name = "fallback-schedule",
             .summary = "Ops ran as plain loops, because they had no better schedule.",
             .meaning = "A schedule is the way in which a compiler arranges an op's loops: how it "
                        "cuts the data into tiles that fit in registers and caches, and where it "
                        "uses vector instructions. An op that has none gets the fallback, which "
                        "computes the same result one number at a time, often many times slower.",
             .evidence = "The compiler recorded that an op of B ran the fallback schedule, and the "
                         "op takes over 1.2 times what A needs for the same work. Any slowdown "
                         "that unchanged ops share is taken off first, and the rest is the cost. "
                         "For one build, the rule names the fallback ops that reach less than half "
                         "of their roof, if they take over 2% of the time; the cost is their time.",
             .look_alike = "The rule is silent when A runs the same op on the fallback at the same "
                           "type, when the op is too small to matter or is no slower, and when a "
                           "library ran it.",
             .fix = "Change the config line that the finding names, `policy.untuned = fallback` or "
                    "`policy.IMPLEMENTATION.untuned = fallback`, to `heuristic`."},
    .check_pair = check_pair,
    .check_one = check_one};

}  // namespace perfdiff::rules
