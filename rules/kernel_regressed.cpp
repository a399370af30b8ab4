#include <fmt/format.h>

#include <algorithm>

#include "analyzer/op_facts.h"
#include "rules/blame.h"
#include "rules/families.h"
#include "rules/runtimes.h"
#include "rules/wording.h"

namespace perfdiff::rules {
namespace {

constexpr double least_share_of_instances = 0.8;
constexpr double least_share_of_lone_op = 0.25;
// What noise does not do to every one of several ops, while it spares the other kinds.
constexpr size_t least_unmistakable_ops = 3;
constexpr double unmistakable_slowdown = 2.5;
constexpr double family_error_rate = 0.005;
// Time is this rule's only evidence, and a large slowdown drags a little on the ops around it.
constexpr double least_share_of_added_time = 0.02;
constexpr size_t most_families_named = 3;

// A program's own range can hold any work. A table of totals lists kernels.
bool is_one_kernel(const Build& build, int op) {
  return build.profile.timing == Timing::totals || !is_opaque(build.op(op)) ||
         !build.op(op).type.empty() || !build.choice(op).implementation.empty();
}

// A busy host can hold up one op, or one kind, for the whole of a lone recording.
bool is_exposed_to_noise(const Evidence& evidence) {
  return !evidence.comparison.total.interval && !evidence.b.uses_gpu();
}

bool has_regressed(const Evidence& evidence, const Family& family) {
  if (is_exposed_to_noise(evidence) && evidence.comparison.total.verdict != Verdict::regression &&
      (family.ops.size() < least_unmistakable_ops ||
       family.share_slower(evidence, unmistakable_slowdown) < 1)) {
    return false;
  }
  if (is_exposed_to_noise(evidence) && family.ops.size() == 1 &&
      family.a_us < least_share_of_lone_op * evidence.a.ops_us()) {
    return false;
  }
  if (!is_one_kernel(evidence.b, family.ops.front()->b_op) ||
      family.share_slower(evidence, clear_slowdown) < least_share_of_instances) {
    return false;
  }
  std::set<int> groups;
  for (const KeptOp* kept : family.ops) groups.insert(kept->group);
  return pool_groups(evidence.comparison, {groups.begin(), groups.end()}, family_error_rate)
             .verdict == Verdict::regression;
}

std::string families_text(const std::vector<Family>& families) {
  std::vector<std::string> parts;
  for (const Family& family : families) {
    if (parts.size() == most_families_named) {
      parts.push_back(count_text(families.size() - parts.size(), "more kind"));
      break;
    }
    parts.push_back(fmt::format("{} {} ({})", family.ops.size(), short_name(family.name),
                                ratio_text(family.ratio())));
  }
  return list_text(parts);
}

std::string regression_fix(const Evidence& evidence) {
  if (evidence.b.is_bundled()) {
    return "Go back to A's release, and report these ops. `perfdiff repro` cuts one out of the "
           "model.";
  }
  if (releases_differ(evidence)) {
    return fmt::format("Go back to release {}, and report these ops to the runtime's authors.",
                       evidence.a.profile.environment.runtime_version);
  }
  const std::string missing = missing_evidence(evidence.b);
  return missing + (missing.empty() ? "Compare" : " Failing that, compare") +
         " what a profile does not show: the runtime's release and build flags, its thread "
         "count, and whether the weights hold subnormal numbers.";
}

Claim find_kernel_regressed(const Evidence& evidence) {
  // One release of our own compiler makes the same code from the same choices.
  if (evidence.b.is_bundled() && !releases_differ(evidence)) return {};
  std::vector<Family> families = unchanged_families(evidence);
  if (host_difference(evidence) ||
      (!releases_differ(evidence) && slowed_together(evidence, families))) {
    return {};
  }
  std::erase_if(families, [&](const Family& family) { return !has_regressed(evidence, family); });
  std::set<int> suspects;
  for (const Family& family : families) {
    for (const KeptOp* kept : family.ops) suspects.insert(kept->b_op);
  }
  const Blame blame = blame_slow_ops(
      evidence, [&](int op, std::optional<int> /*a_op*/) { return suspects.contains(op); });
  if (blame.ops.empty() || blame.taken_us - blame.expected_us <
                               least_share_of_added_time * evidence.comparison.total.added_us()) {
    return {};
  }
  return blame.claim(
      fmt::format("Whole kinds of op are slower, by more than drift explains: {}. The profiles "
                  "show no change in them, so the kernels themselves differ, or something that was "
                  "not recorded does. {}",
                  families_text(families), blame.time_sentence()),
      regression_fix(evidence), {});
}

}  // namespace

constinit const Rule kernel_regressed{
    .text = {.name = "kernel-regressed",
             .summary = "Every op of some kind is slower, with no change in its records.",
             .meaning = "A new release or another build of a runtime can make one kernel slower "
                        "under the same name. Then every op that uses it loses time, and other "
                        "kinds of op do not, or lose another amount.",
             .evidence =
                 "Ops have the same kernel, type, shapes and thread count on both sides, "
                 "as far as the profiles show. Four in five of one operator take over 1.2 "
                 "times what A needs, and together they are slower than drift explains. They "
                 "cost 2% of the slowdown or more, and no other rule says why. With one CPU "
                 "recording a side, the total must have regressed, unless each of three ops or "
                 "more takes 2.5 times as long; and a kind with one op must be a quarter of A's "
                 "time.",
             .look_alike = "The rule is silent when all kinds slowed alike or the hosts differ, "
                           "which is `machine-drift`; when only some ops of a kind slowed; and for "
                           "two configs that run one release of the bundled compiler.",
             .fix = "Go back to A's release, and report the ops. If the profile lacks types or "
                    "shapes, record them first, since the change may be in those."},
    .check_pair = find_kernel_regressed,
    .runtime_keys = "python engine option. target opt_level"};

}  // namespace perfdiff::rules
