#include "compiler_core/passes/fuse.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler_core/model/elements.h"

namespace perfdiff::compiler {
namespace {

using model::Graph;
using model::Node;
using model::Op;

// An epilogue is written out once for each register of a tile, so its length is compile time.
constexpr size_t longest_epilogue = 32;

bool is_conversion(Op op) { return op == Op::quantize || op == Op::dequantize; }

// Concat has no one place that stores.
bool takes_epilogue(Op op) { return !model::is_view(op) && op != Op::concat; }

// Products load each element many times, and a view has no loads of its own.
bool can_convert_on_load(Op op) {
  return op != Op::conv && op != Op::matmul && !model::is_view(op);
}

class Fuser {
 public:
  Fuser(const Graph& graph, FusionRules rules)
      : graph_(graph), rules_(rules), readers_(readers_of(graph)), taken_(graph.nodes.size()) {}

  std::vector<FusedOp> fuse() && {
    const int count = static_cast<int>(graph_.nodes.size());
    // Backwards, so that where two branches meet in a sum, the later one gets it.
    for (int index = count; index-- > 0;) {
      if (!model::is_elementwise(graph_.nodes[index].op)) start_op(index);
    }
    for (int index = 0; index < count; ++index) {
      if (!taken_[index]) start_op(index);
    }
    std::vector<FusedOp> ops;
    ops.reserve(ops_by_last_node_.size());
    for (auto& [last_node, op] : ops_by_last_node_) ops.push_back(std::move(op));
    return ops;
  }

 private:
  bool can_join(const Node& anchor, int index) const {
    const Node& node = graph_.nodes[index];
    if (!rules_.conversions && (is_conversion(anchor.op) || is_conversion(node.op))) return false;
    return !taken_[index] && model::is_elementwise(node.op) &&
           graph_.values[node.output].shape == graph_.values[anchor.output].shape &&
           (rules_.across_sources || node.sources.front() == anchor.sources.front());
  }

  std::optional<Dequantization> on_load(int index) const {
    const Node& node = graph_.nodes[index];
    if (!rules_.conversions || node.op != Op::dequantize) return std::nullopt;
    const auto& scale = graph_.values[node.inputs[1]].constant;
    const auto& zero_point = graph_.values[node.inputs[2]].constant;
    if (!scale || !zero_point || scale->size() != 1 || zero_point->size() != 1 ||
        graph_.values[node.inputs[0]].constant ||
        graph_.values[node.inputs[0]].shape != graph_.values[node.output].shape ||
        std::ranges::count(graph_.outputs, node.output) > 0 ||
        !std::ranges::all_of(readers_[node.output], [&](int reader) {
          return can_convert_on_load(graph_.nodes[reader].op);
        })) {
      return std::nullopt;
    }
    return Dequantization{scale->elements<float>()[0], model::Elements(*zero_point).integer(0)};
  }

  // The anchor and the nodes downstream of it that could join, in the graph's order.
  std::vector<int> candidates(int anchor) const {
    std::vector<int> members;
    std::set<int> frontier = {anchor};
    while (!frontier.empty() && members.size() <= longest_epilogue) {
      members.push_back(frontier.extract(frontier.begin()).value());
      for (const int reader : readers_[graph_.nodes[members.back()].output]) {
        if (can_join(graph_.nodes[anchor], reader)) frontier.insert(reader);
      }
    }
    return members;
  }

  bool only_last_is_needed_outside(const std::vector<int>& members) const {
    return std::all_of(members.begin(), members.end() - 1, [&](int member) {
      const model::ValueId value = graph_.nodes[member].output;
      return std::ranges::count(graph_.outputs, value) == 0 &&
             std::ranges::all_of(readers_[value], [&](int reader) {
               return std::ranges::binary_search(members, reader);
             });
    });
  }

  // The op runs in its last node's place: all its inputs are ready there, and nothing before that
  // needs a result of it.
  void start_op(int anchor) {
    std::vector<int> members = {anchor};
    if (takes_epilogue(graph_.nodes[anchor].op) && !on_load(anchor)) members = candidates(anchor);
    // Integers are the smaller thing to store, so an epilogue stops short of a dequantize.
    while (members.size() > 1 && (!only_last_is_needed_outside(members) || on_load(members.back())))
      members.pop_back();

    FusedOp& op = ops_by_last_node_[members.back()];
    op.anchor = graph_.nodes[anchor];
    op.on_load = on_load(anchor);
    for (const int member : members) {
      taken_[member] = true;
      if (member != anchor) op.epilogue.push_back(graph_.nodes[member]);
    }
  }

  const Graph& graph_;
  FusionRules rules_;
  std::vector<std::vector<int>> readers_;
  std::vector<bool> taken_;
  std::map<int, FusedOp> ops_by_last_node_;
};

}  // namespace

std::vector<FusedOp> fuse_epilogues(const Graph& graph, FusionRules rules) {
  return Fuser(graph, rules).fuse();
}

}  // namespace perfdiff::compiler
