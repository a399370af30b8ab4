#include "collector/trace/forest.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "collector/profile/limits.h"
#include "collector/trace/names.h"

namespace perfdiff::trace {
namespace {

// Fewer numbered ranges than this may be the layers of a model that ran once.
constexpr size_t surely_a_count = 100;
// With this many different numbers, "step 7" is a count even if it starts again in each epoch.
constexpr size_t surely_passes = 10;

bool has_ended_by(const Span& span, const Span& next) {
  return end_of(span) <= next.start_ns && span.start_ns < next.start_ns;
}

// Of two ranges that straddle each other, the one that was not on the stack, or else the later.
std::set<const Range*> strays_among(const std::vector<const Range*>& ranges) {
  std::set<const Range*> strays;
  std::vector<const Range*> open;
  for (const Range* range : ranges) {
    const auto straddles = [&] {
      while (!open.empty() && has_ended_by(open.back()->span, range->span)) open.pop_back();
      return !open.empty() && end_of(open.back()->span) < end_of(range->span);
    };
    while (straddles() && range->is_stacked && !open.back()->is_stacked) {
      strays.insert(open.back());
      open.pop_back();
    }
    if (straddles()) {
      strays.insert(range);
    } else {
      open.push_back(range);
    }
  }
  return strays;
}

// The ranges of one thread whose names differ only in their numbers.
struct Family {
  std::vector<int> nodes;
  std::set<int> names;
};

// "step 1", "step 2" count passes. "conv1", "conv2" are two layers, and come again in each pass.
bool is_counted(const Family& family, const std::string& stem, const Forest& forest,
                bool parent_is_counted) {
  const size_t numbers = family.names.size();
  if (names_a_pass(stem) && numbers >= surely_passes) return true;
  if (numbers < 2 || 2 * numbers <= family.nodes.size()) return false;
  if (names_a_layer(stem) && !names_a_pass(stem)) return false;
  const int size = forest[family.nodes.back()].size;
  const bool are_alike = size > 1 && numbers >= 3 && forest[family.nodes.rbegin()[1]].size == size;
  return names_a_pass(stem) || parent_is_counted || are_alike || numbers >= surely_a_count;
}

}  // namespace

Forest::Forest(const std::vector<Range>& ranges) {
  std::map<int64_t, std::vector<const Range*>> by_thread;
  for (const Range& range : ranges) by_thread[range.thread].push_back(&range);
  nodes_.reserve(ranges.size());
  for (auto& [thread, of_thread] : by_thread) {
    std::ranges::sort(of_thread, {}, [&](const Range* range) {
      return std::tuple(range->span.start_ns, -range->span.duration_ns, ranges.data() - range);
    });
    add_thread(of_thread);
  }
  for (int node = size() - 1; node >= 0; --node) {
    if (nodes_[node].parent != no_node) nodes_[nodes_[node].parent].size += nodes_[node].size;
  }
  merge_counted_names();
}

int Forest::number_of(std::string_view name) {
  const auto [entry, is_new] = name_numbers_.try_emplace(std::string(name), names_.size());
  if (is_new) names_.emplace_back(name.empty() ? "(unnamed)" : name);
  return entry->second;
}

int Forest::add(std::string_view name, const Span& span, int64_t thread, int parent) {
  nodes_.push_back({.name = number_of(bare_name(name)),
                    .span = span,
                    .thread = thread,
                    .parent = parent,
                    .whole_name = name});
  return size() - 1;
}

void Forest::add_thread(const std::vector<const Range*>& ranges) {
  const std::set<const Range*> strays = strays_among(ranges);
  int open = no_node;
  size_t depth = 0;
  for (const Range* range : ranges) {
    if (strays.contains(range)) continue;
    while (open != no_node && has_ended_by(nodes_[open].span, range->span)) {
      open = nodes_[open].parent;
      --depth;
    }
    if (open != no_node && nodes_[open].is(Role::op)) continue;
    if (open == no_node) roots_[range->thread].push_back(size());
    check_range_depth(++depth);
    open = add(range->name, range->span, range->thread, open);
    nodes_.back().range = range;
  }
  for (const Range* range : ranges) {
    if (!strays.contains(range)) continue;
    strays_.push_back(add(range->name, range->span, range->thread, no_node));
    nodes_.back().range = range;
  }
}

void Forest::merge_counted_names() {
  std::vector<std::string> stems(names_.size());
  std::ranges::transform(names_, stems.begin(), without_numbers);
  std::map<std::pair<int64_t, std::string_view>, Family> families;
  std::vector<const Family*> in_order;  // so a parent's is judged before its children's
  for (int node = 0; node < size(); ++node) {
    const int name = nodes_[node].name;
    if (stems[name] == names_[name] || !nodes_[node].is(Role::unknown)) continue;
    Family& family = families[{nodes_[node].thread, stems[name]}];
    if (family.nodes.empty()) in_order.push_back(&family);
    family.nodes.push_back(node);
    family.names.insert(name);
  }

  std::set<std::string_view> counted;
  const auto has_count = [&](int node) {
    if (node == no_node || !nodes_[node].is(Role::unknown)) return false;
    const int name = nodes_[node].name;
    return stems[name] != names_[name] && counted.contains(stems[name]);
  };
  for (const Family* family : in_order) {
    const Node& first = nodes_[family->nodes.front()];
    const std::string& stem = stems[first.name];
    if (is_counted(*family, stem, *this, has_count(first.parent))) counted.insert(stem);
  }
  for (int node = 0; node < size(); ++node) {
    if (has_count(node)) nodes_[node].name = number_of(stems[nodes_[node].name]);
  }
}

std::vector<int> Forest::children_of(int node) const {
  std::vector<int> children;
  for (int child = node + 1; child < node + nodes_[node].size; child += nodes_[child].size) {
    children.push_back(child);
  }
  return children;
}

int Forest::innermost_at(int64_t thread, int64_t ns) const {
  const auto found = roots_.find(thread);
  if (found == roots_.end()) return no_node;
  const auto first = nodes_.begin() + found->second.front();
  const auto end = nodes_.begin() + found->second.back() + nodes_[found->second.back()].size;
  const auto later =
      std::partition_point(first, end, [&](const Node& node) { return node.span.start_ns <= ns; });
  int node = later == first ? no_node : static_cast<int>(later - nodes_.begin()) - 1;
  while (node != no_node && end_of(nodes_[node].span) <= ns) node = nodes_[node].parent;
  return node;
}

int Forest::add_stand_in(const Work& work) {
  return add(work.event.name, host_span_of(work.event), work.thread.value_or(0), no_node);
}

}  // namespace perfdiff::trace
