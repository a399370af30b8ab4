#include "compiler_core/select/select.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace perfdiff::compiler {
namespace {

constexpr std::array implementations = {
    &direct_convolution, &depthwise_convolution, &gemm,    &pooling,   &reduction, &softmax,
    &layer_norm,         &elementwise,           &copying, &gathering, &padding,   &resizing};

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
  names.reserve(implementations.size());
  for (const Implementation* candidate : implementations) names.emplace_back(candidate->name);
  return names;
}

Selection select_implementation(const OpSite& site, const Policy& policy) {
  auto ranked = implementations;
  std::ranges::stable_sort(ranked, std::greater(), &Implementation::priority);

  Selection selection;
  for (const Implementation* candidate : ranked) {
    if (!candidate->handles(site.node().op)) continue;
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

std::string schedule_text(const Schedule& schedule) {
  std::string text = schedule.vectors == 0 ? "scalar" : fmt::format("vectors={}", schedule.vectors);
  if (schedule.rows > 1) text += fmt::format(" rows={}", schedule.rows);
  if (schedule.block > 1) text += fmt::format(" block={}", schedule.block);
  if (schedule.unroll > 1) text += fmt::format(" unroll={}", schedule.unroll);
  if (schedule.prefetch) text += " prefetch";
  return text;
}

}  // namespace perfdiff::compiler
