#include "collector/trace/trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <set>
#include <tuple>

#include "collector/trace/names.h"
#include "collector/trace/op_table.h"
#include "collector/trace/passes.h"

namespace perfdiff::trace {
namespace {

// With fewer, setting the first aside would leave too little.
constexpr size_t least_passes_for_a_first_call = 3;

// More would add nothing to the times, and make the profile slow to save and to read.
constexpr size_t most_passes = 2000;

// Where the iterations are a guess, so many calls of one name may be a loop that was missed.
constexpr int most_guessed_calls_apart = 1000;

// Against a settled pass: a first one that is surely cold, and those after it that still are.
constexpr double cold_ratio = 3;
constexpr double warming_ratio = 2;

constexpr size_t most_phases = 4;

// A range outside the loop that repeats, and takes this share of the loop's time, gets a warning.
constexpr int least_calls_left_out = 3;
constexpr double least_share_left_out = 0.1;

// A trace's ranges in passes, and its work and calls in ranges.
class Placement {
 public:
  explicit Placement(const Trace& trace) : forest(trace.ranges) {
    std::vector<const Work*> work(trace.work.size());
    std::ranges::transform(trace.work, work.begin(), [](const Work& one) { return &one; });
    std::ranges::sort(work, {}, [](const Work* one) {
      return std::tuple(host_span_of(one->event).start_ns, one->event.span.start_ns, one);
    });
    by_node.resize(forest.size());
    if (trace.ranges.empty() && trace.steps.empty()) {
      std::vector<int> nodes(work.size());
      std::ranges::transform(work, nodes.begin(), [&](const Work* one) { return stand_in(*one); });
      all = passes_of_work(forest, nodes);
    } else {
      all = trace.steps.empty() ? passes_of_ranges(forest) : passes_of_steps(forest, trace.steps);
      if (!all.found_loop && !work.empty()) {
        widen_only_pass(host_span_of(work.front()->event));
        widen_only_pass(host_span_of(work.back()->event));
      }
      mark_nodes_in_passes();
      for (const Work* one : work) place(*one);
    }
    calls_between.resize(all.passes.size());
    for (const HostEvent& call : trace.calls) place(call);
  }

  Forest forest;
  Passes all;
  std::vector<Happenings> by_node;
  std::vector<std::vector<const HostEvent*>> calls_between;  // by pass: those in none of its ranges

 private:
  // The ranges may be only a library's, which say nothing of where the program's work is.
  void widen_only_pass(const Span& span) {
    const int64_t start = std::min(all.extent.start_ns, span.start_ns);
    all.extent = {start, std::max(end_of(all.extent), end_of(span)) - start};
    all.passes.front().span = all.extent;
  }

  void mark_nodes_in_passes() {
    is_in_pass_.resize(forest.size());
    for (const Pass& pass : all.passes) {
      for (const int root : pass.roots) {
        std::fill_n(is_in_pass_.begin() + root, forest[root].size, true);
      }
    }
  }

  int stand_in(const Work& work) {
    by_node.push_back({.work = {&work.event}});
    return forest.add_stand_in(work);
  }

  Happenings* owner_at(int64_t thread, int64_t ns) {
    const int node = forest.innermost_at(thread, ns);
    return node != no_node && is_in_pass_[node] ? &by_node[node] : nullptr;
  }

  void place(const Work& work) {
    const int64_t ns = host_span_of(work.event).start_ns;
    Happenings* owner = work.thread ? owner_at(*work.thread, ns) : nullptr;
    if (owner != nullptr && !forest[owner - by_node.data()].is(Role::scope)) {
      owner->work.push_back(&work.event);
    } else if (const std::optional<size_t> pass = all.index_at(ns)) {
      all.passes[*pass].roots.push_back(stand_in(work));
    }
  }

  void place(const HostEvent& call) {
    if (Happenings* owner = owner_at(call.thread, call.span.start_ns)) {
      owner->calls.push_back(&call);
    } else if (const std::optional<size_t> pass = all.index_at(call.span.start_ns)) {
      calls_between[*pass].push_back(&call);
    }
  }

  std::vector<bool> is_in_pass_;
};

// How many passes come before steady state. A JIT compiler can need more than one.
size_t warm_up_passes(const std::vector<Pass>& passes, bool is_last_whole) {
  const auto ns = [](const Pass& pass) { return pass.span.duration_ns; };
  std::vector<int64_t> later(passes.size() - passes.size() / 2);
  std::ranges::transform(passes.end() - later.size(), passes.end(), later.begin(), ns);
  std::ranges::sort(later);
  // With no ranges, the last pass ends at its last launch, and so looks short.
  const bool can_tell = passes.size() > 2 || is_last_whole;
  if (!can_tell || ns(passes.front()) <= cold_ratio * later[later.size() / 2]) {
    return passes.size() >= least_passes_for_a_first_call ? 1 : 0;
  }
  const int64_t settled_ns = later[(later.size() - 1) / 2];
  const auto is_settled = [&](const Pass& pass) { return ns(pass) <= warming_ratio * settled_ns; };
  return std::ranges::find_if(passes, is_settled) - passes.begin();
}

// The index of the earliest pass from which on all fit in the profile.
size_t first_kept(const Placement& placed, size_t first_steady, int64_t most_nodes) {
  const std::vector<Pass>& passes = placed.all.passes;
  size_t first = passes.size();
  for (int64_t nodes = 0;
       first > first_steady && nodes < most_nodes && passes.size() - first < most_passes;) {
    for (const int root : passes[--first].roots) nodes += placed.forest[root].size;
  }
  return first;
}

Iteration iteration_at(size_t pass, const Placement& placed, OpTable& table) {
  Iteration iteration = table.iteration_of(placed.all.passes[pass]);
  for (const HostEvent* call : placed.calls_between[pass]) iteration.host.push_back(*call);
  const auto outer_first = [](const auto& event) {
    return std::pair(event.span.start_ns, -event.span.duration_ns);
  };
  std::ranges::sort(iteration.gpu, {}, outer_first);
  std::ranges::sort(iteration.host, {}, outer_first);
  return iteration;
}

// The ranges that ended before the loop. Only the costliest few keep their names.
std::vector<Phase> setup_of(const Placement& placed) {
  std::vector<Phase> phases;
  std::map<std::string, int64_t> totals;
  for (const int node : placed.all.outside) {
    const Span& span = placed.forest[node].span;
    if (end_of(span) > placed.all.extent.start_ns) continue;
    phases.push_back({placed.forest.name_of(node), span});
    totals[phases.back().name] += span.duration_ns;
  }
  if (totals.size() <= most_phases) return phases;
  std::vector<std::pair<std::string, int64_t>> costliest(totals.begin(), totals.end());
  std::ranges::sort(costliest, {}, [](const auto& total) { return -total.second; });
  costliest.resize(most_phases - 1);
  const std::map<std::string, int64_t> named(costliest.begin(), costliest.end());
  for (Phase& phase : phases) {
    if (!named.contains(phase.name)) phase.name = "others";
  }
  return phases;
}

// They take none of an iteration's time, but one who named them will look for them.
void list_outside_ranges(const Placement& placed, Profile& profile) {
  std::set<std::string> listed;
  for (const Op& op : profile.ops) listed.insert(op.name);
  for (const Iteration& iteration : profile.launches.front().iterations) {
    for (const HostEvent& event : iteration.host) listed.insert(event.name);
  }
  std::map<std::string, double> us;
  for (const int node : placed.all.outside) {
    us[placed.forest.name_of(node)] += placed.forest[node].span.duration_ns / 1e3;
  }
  for (const auto& [name, total_us] : us) {
    if (listed.contains(name)) continue;
    profile.ops.push_back({.name = name,
                           .attributes = {{"outside_loop_us", fmt::format("{:.1f}", total_us)}},
                           .device = "cpu"});
  }
  profile.launches.front().choices.resize(profile.ops.size());
}

// Which loop was meant is a guess, so the costliest one that lost is named.
void warn_of_other_loop(const Placement& placed, Profile& profile) {
  std::map<std::string, std::pair<int64_t, int>> ns_and_calls;
  for (const int node : placed.all.outside) {
    if (names_a_warm_up(placed.forest.name_of(node))) continue;
    auto& [ns, calls] = ns_and_calls[placed.forest.name_of(node)];
    ns += placed.forest[node].span.duration_ns;
    ++calls;
  }
  std::erase_if(ns_and_calls, [&](const auto& entry) {
    const auto [ns, calls] = entry.second;
    return calls < least_calls_left_out ||
           ns < least_share_left_out * placed.all.extent.duration_ns;
  });
  if (ns_and_calls.empty()) return;
  const auto& [name, costliest] =
      *std::ranges::max_element(ns_and_calls, {}, [](const auto& entry) { return entry.second; });
  profile.warnings.push_back(fmt::format(
      "'{}' ran {} times outside the loop of {} iterations, so its time is in none of them. To "
      "count it, move it into that loop, or run it as often.",
      name, costliest.second, placed.all.passes.size()));
}

KernelTotals kernel_totals(const Trace& trace) {
  KernelTotals totals;
  for (const Work& work : trace.work) {
    if (work.event.kind != GpuEventKind::kernel) continue;
    ++totals.count;
    totals.duration_ns += work.event.span.duration_ns;
  }
  return totals;
}

}  // namespace

Tabulation tabulate(const Trace& trace) {
  Profile profile{.kernels = kernel_totals(trace)};
  if (trace.ranges.empty() && trace.work.empty()) return {std::move(profile)};

  const Placement placed(trace);
  const std::vector<Pass>& passes = placed.all.passes;
  Launch& launch = profile.launches.emplace_back(Launch{.setup = setup_of(placed)});
  const bool warmed_up = std::ranges::any_of(
      placed.all.outside, [&](int node) { return names_a_warm_up(placed.forest.name_of(node)); });
  const size_t first_steady = warmed_up ? 0 : warm_up_passes(passes, !trace.ranges.empty());
  const size_t first = first_kept(placed, first_steady, trace.most_ranges);

  OpTable table(placed.forest, placed.by_node, std::span(passes).subspan(first),
                trace.steps.empty() ? most_guessed_calls_apart : INT_MAX);
  launch.iterations.reserve(passes.size() - first);
  for (size_t pass = first; pass < passes.size(); ++pass) {
    launch.iterations.push_back(iteration_at(pass, placed, table));
  }
  if (first_steady > 0) launch.first_call = iteration_at(0, placed, table);
  profile.ops = std::move(table.ops);
  launch.choices = std::move(table.choices);
  list_outside_ranges(placed, profile);
  warn_of_other_loop(placed, profile);

  if (!placed.all.found_loop) {
    profile.warnings.emplace_back(
        "No loop was found in this recording, so all of it counts as one iteration, warm-up "
        "included. Run the work in a loop, with one range around each pass.");
  }
  if (first > first_steady) {
    profile.warnings.push_back(fmt::format("The times are from the last {} of {} iterations.",
                                           passes.size() - first, passes.size()));
  }
  if (first_steady > 1) {
    profile.losses.push_back(
        {"some iterations",
         fmt::format("the first {} were still warming up. The first of them is the "
                     "first call, and none counts as steady state",
                     first_steady)});
  }
  table.ranges.resize(profile.ops.size());
  return {std::move(profile), std::move(table.ranges), placed.all.found_loop};
}

Profile profile_of(const Trace& trace) { return tabulate(trace).profile; }

}  // namespace perfdiff::trace
