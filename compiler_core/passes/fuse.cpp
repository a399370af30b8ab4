#include "compiler_core/passes/fuse.h"

#include <algorithm>
#include <map>
#include <set>

namespace perfdiff::compiler {
namespace {

using model::Graph;
using model::Node;
using model::Op;

// An epilogue is written out once for each register of a tile, so its length is compile time.
constexpr size_t longest_epilogue = 24;

bool takes_epilogue(Op op) {
  // Softmax keeps a partial result in its output, and concat has no one place that stores.
  return !model::is_view(op) && op != Op::softmax && op != Op::log_softmax && op != Op::concat;
}

class Fuser {
 public:
  Fuser(const Graph& graph, FusionScope scope)
      : graph_(graph), scope_(scope), readers_(readers_of(graph)), taken_(graph.nodes.size()) {}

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
    return !taken_[index] && model::is_elementwise(node.op) &&
           graph_.values[node.output].shape == graph_.values[anchor.output].shape &&
           (scope_ == FusionScope::whole_graph || node.sources.front() == anchor.sources.front());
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
    if (takes_epilogue(graph_.nodes[anchor].op)) members = candidates(anchor);
    while (!only_last_is_needed_outside(members)) members.pop_back();

    FusedOp& op = ops_by_last_node_[members.back()];
    op.anchor = graph_.nodes[anchor];
    for (const int member : members) {
      taken_[member] = true;
      if (member != anchor) op.epilogue.push_back(graph_.nodes[member]);
    }
  }

  const Graph& graph_;
  FusionScope scope_;
  std::vector<std::vector<int>> readers_;
  std::vector<bool> taken_;
  std::map<int, FusedOp> ops_by_last_node_;
};

}  // namespace

std::vector<FusedOp> fuse_epilogues(const Graph& graph, FusionScope scope) {
  return Fuser(graph, scope).fuse();
}

}  // namespace perfdiff::compiler
