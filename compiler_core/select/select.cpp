#include "compiler_core/select/select.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace perfdiff::compiler {
namespace {

void choose_schedule(const OpSite& site, const Policy& policy, Selection& selection) {
  const std::string name(selection.implementation->name);
  const auto own = policy.untuned_by_implementation.find(name);
  const bool has_own = own != policy.untuned_by_implementation.end();
  selection.source = has_own ? own->second : policy.untuned;
  if (selection.source == ScheduleSource::fallback) {
    selection.reason = fmt::format("policy.{}untuned = fallback", has_own ? name + "." : "");
  } else if (site.output().size() > 0) {
    selection.schedule = selection.implementation->heuristic(site);
  }
}

}  // namespace

std::vector<std::string> implementation_names() {
  std::vector<std::string> names;
  names.reserve(all_implementations().size());
  for (const Implementation* candidate : all_implementations()) names.emplace_back(candidate->name);
  return names;
}

Selection select_implementation(const OpSite& site, const Policy& policy) {
  std::vector ranked(all_implementations().begin(), all_implementations().end());
  std::ranges::sort(ranked, std::greater(), &Implementation::priority);

  Selection selection;
  for (const Implementation* candidate : ranked) {
    if (!candidate->handles(site)) continue;
    auto reason = candidate->objection != nullptr ? candidate->objection(site) : std::nullopt;
    if (const Implementation* winner = selection.implementation; !reason && winner != nullptr) {
      reason = fmt::format("its priority, {}, is below {}'s {}", candidate->priority, winner->name,
                           winner->priority);
    }
    if (reason) {
      selection.rejected.push_back({std::string(candidate->name), *reason});
    } else {
      selection.implementation = candidate;
    }
  }
  if (selection.implementation == nullptr) {
    throw std::logic_error(fmt::format("nothing implements {}", name_of(site.node().op)));
  }
  choose_schedule(site, policy, selection);
  return selection;
}

Selections select_all(const Program& program, const CompileOptions& options) {
  Selections selections;
  for (const FusedOp& op : program.ops) {
    selections.by_op.push_back(
        select_implementation({program, op, options.target}, options.policy));
  }
  return selections;
}

std::string schedule_text(const Schedule& schedule) {
  std::string text = schedule.vectors == 0 ? "scalar" : fmt::format("vectors={}", schedule.vectors);
  if (schedule.tile > 0) text += fmt::format(" tile={}", schedule.tile);
  if (schedule.rows > 1) text += fmt::format(" rows={}", schedule.rows);
  if (schedule.block > 1) text += fmt::format(" block={}", schedule.block);
  if (schedule.unroll > 1) text += fmt::format(" unroll={}", schedule.unroll);
  if (schedule.prefetch) text += " prefetch";
  return text;
}

}  // namespace perfdiff::compiler
