#include "collector/trace/op_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ranges>

#include "collector/profile/limits.h"
#include "collector/trace/names.h"

namespace perfdiff::trace {
namespace {

constexpr int no_path = -1;

// Less of a range's time than this, outside the ranges within it, is the cost of opening those.
constexpr double least_own_share = 0.01;

// Calls are told apart if this many of the passes agree on how many there are.
constexpr double regular_share = 0.75;

constexpr size_t kernels_named = 3;

int calls_to_tell_apart(const std::map<int, int>& passes_by_calls, int most_calls_apart) {
  int passes = 0;
  for (const auto& [calls, count] : passes_by_calls) passes += count;
  for (const auto& [calls, count] : passes_by_calls) {
    if (count >= regular_share * passes && calls <= most_calls_apart) return calls;
  }
  return 1;
}

std::string kernels_text(const std::vector<const GpuEvent*>& work) {
  std::vector<std::string_view> names;
  for (const GpuEvent* event : work) {
    if (event->kind == GpuEventKind::kernel) names.emplace_back(event->name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const size_t named = std::min(names.size(), kernels_named);
  return fmt::format("{}{}", fmt::join(names.begin(), names.begin() + named, " + "),
                     named < names.size() ? fmt::format(" + {} more", names.size() - named) : "");
}

void add_to_sample(int op, const Span& span, std::map<int, Span>& samples) {
  const auto [sample, is_new] = samples.try_emplace(op, span);
  if (is_new) return;
  sample->second.start_ns = std::min(sample->second.start_ns, span.start_ns);
  sample->second.duration_ns += span.duration_ns;
}

}  // namespace

OpTable::OpTable(const Forest& forest, const std::vector<Happenings>& by_node,
                 std::span<const Pass> steady, int most_calls_apart)
    : forest_(forest), by_node_(by_node) {
  std::vector<Call> with_work;
  for (const Pass& pass : steady) {
    const std::vector<Call> calls = calls_in(pass);
    tally(calls);
    std::ranges::copy_if(calls, std::back_inserter(with_work),
                         [&](const Call& call) { return !by_node_[call.node].work.empty(); });
  }
  for (Path& path : paths_) {
    path.calls_apart = calls_to_tell_apart(path.passes_by_calls, most_calls_apart);
  }
  for (const Call& call : with_work) slot_of(call).on_gpu = true;
  // A path is numbered after the one around it.
  for (const auto& [key, number] : std::views::reverse(path_numbers_)) {
    const Path& path = paths_[number];
    const int outer = key.first;
    if (outer != no_path && (path.has_work || path.holds_work)) paths_[outer].holds_work = true;
  }
}

int OpTable::path_of(int node, int outer_path) {
  const auto [entry, is_new] =
      path_numbers_.try_emplace({outer_path, forest_[node].name}, paths_.size());
  if (!is_new) return entry->second;
  check_op_count(path_numbers_.size());
  Path path{.name = forest_.name_of(node)};
  if (outer_path != no_path) {
    const Path& outer = paths_[outer_path];
    path.scope = outer.scope.empty() ? outer.name : outer.scope + "/" + outer.name;
  }
  paths_.push_back(std::move(path));
  return entry->second;
}

std::vector<OpTable::Call> OpTable::calls_in(const Pass& pass) {
  std::vector<Call> calls;
  for (const int root : pass.roots) {
    const size_t first = calls.size();
    for (int node = root; node < root + forest_[root].size; ++node) {
      const int64_t ns = forest_[node].span.duration_ns;
      int outer_path = no_path;
      if (node != root) {
        Call& outer = calls[first + forest_[node].parent - root];
        outer.own_ns -= ns;
        outer_path = outer.path;
      }
      calls.push_back({.node = node, .path = path_of(node, outer_path), .own_ns = ns});
    }
  }
  std::ranges::sort(calls, {}, [&](const Call& call) {
    return std::pair(forest_[call.node].span.start_ns, call.node);
  });
  std::map<int, int> so_far;
  for (Call& call : calls) call.number = so_far[call.path]++;
  return calls;
}

void OpTable::tally(const std::vector<Call>& calls) {
  std::map<int, int> counts;
  for (const Call& call : calls) {
    Path& path = paths_[call.path];
    path.whole_ns += forest_[call.node].span.duration_ns;
    path.own_ns += call.own_ns;
    path.holds_ranges = path.holds_ranges || forest_[call.node].size > 1;
    path.has_work = path.has_work || !by_node_[call.node].work.empty();
    ++counts[call.path];
  }
  for (const auto& [path, count] : counts) ++paths_[path].passes_by_calls[count];
}

OpTable::Slot& OpTable::slot_of(const Call& call) {
  return slots_[{call.path, std::min(call.number, paths_[call.path].calls_apart - 1)}];
}

// The host's time around GPU work is mostly spent waiting for it, so it would count twice.
std::optional<int> OpTable::op_of(const Call& call) {
  if (forest_[call.node].is(Role::scope)) return std::nullopt;
  Slot& slot = slot_of(call);
  if (slot.op) return slot.op;
  const Path& path = paths_[call.path];
  const bool has_own_time = !path.holds_work && path.own_ns >= least_own_share * path.whole_ns;
  if (path.holds_ranges && !slot.on_gpu && !has_own_time) return std::nullopt;

  Op op{.name = path.name,
        .scope = path.scope,
        .inputs = inputs_in(forest_[call.node].whole_name),
        .device = slot.on_gpu ? "cuda" : "cpu"};
  if (path.holds_ranges) op.attributes["part"] = "own";
  if (path.calls_apart > 1) {
    op.attributes["call"] = std::to_string(std::min(call.number + 1, path.calls_apart));
  }
  slot.op = static_cast<int>(ops.size());
  check_op_count(ops.size() + 1);
  ops.push_back(std::move(op));
  choices.push_back({.implementation = kernels_text(by_node_[call.node].work)});
  const bool sums_calls = call.number + 1 >= path.calls_apart && !path.passes_by_calls.empty() &&
                          path.passes_by_calls.rbegin()->first > path.calls_apart;
  ranges.push_back(sums_calls ? nullptr : forest_[call.node].range);
  return slot.op;
}

void OpTable::add_events(const Call& call, std::optional<int> op, Iteration& iteration) {
  const Node& node = forest_[call.node];
  if (node.size > 1 || node.is(Role::scope)) {
    iteration.host.push_back(
        {HostEventKind::scope, forest_.name_of(call.node), node.span, std::nullopt, node.thread});
  } else if (slot_of(call).on_gpu) {
    iteration.host.push_back({HostEventKind::op, "", node.span, op, node.thread});
  }
  for (const GpuEvent* event : by_node_[call.node].work) iteration.gpu.emplace_back(*event).op = op;
  for (const HostEvent* event : by_node_[call.node].calls) {
    iteration.host.emplace_back(*event).op = op;
  }
}

Iteration OpTable::iteration_of(const Pass& pass) {
  Iteration iteration{.span = pass.span};
  std::map<int, Span> samples;
  for (const Call& call : calls_in(pass)) {
    const std::optional<int> op = op_of(call);
    add_events(call, op, iteration);
    if (!op) continue;
    if (!slot_of(call).on_gpu) {
      add_to_sample(*op, {forest_[call.node].span.start_ns, call.own_ns}, samples);
      continue;
    }
    for (const GpuEvent* event : by_node_[call.node].work) add_to_sample(*op, event->span, samples);
  }
  iteration.ops.reserve(samples.size());
  for (const auto& [op, span] : samples) iteration.ops.push_back({op, span});
  return iteration;
}

}  // namespace perfdiff::trace
