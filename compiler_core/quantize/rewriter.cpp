#include "compiler_core/quantize/rewriter.h"

namespace perfdiff::compiler {

using model::Node;
using model::ValueId;

void Rewriter::run(model::Graph& graph, const std::function<bool(Rewriter&, const Node&)>& visit) {
  Rewriter rewriter(graph);
  for (Node node : graph.nodes) {
    rewriter.apply_replacements(node.inputs);
    // Those that are still at work in the end are taken off this list again.
    graph.folded.insert(graph.folded.end(), node.sources.begin(), node.sources.end());
    if (!visit(rewriter, node)) rewriter.keep(std::move(node));
  }
  graph.nodes.assign(rewriter.nodes_.begin(), rewriter.nodes_.end());
  rewriter.apply_replacements(graph.outputs);
  remove_dead_nodes(graph);
}

model::Value Rewriter::retyped(ValueId id, model::DType dtype) const {
  return {value(id).name, dtype, value(id).shape};
}

const Node* Rewriter::producer(ValueId id) const {
  const auto found = producers_.find(id);
  return found == producers_.end() ? nullptr : found->second;
}

const Node* Rewriter::producer(ValueId id, model::Op op) const {
  const Node* node = producer(id);
  return node != nullptr && node->op == op ? node : nullptr;
}

void Rewriter::keep(Node node) {
  const Node& kept = nodes_.emplace_back(std::move(node));
  producers_[kept.output] = &kept;
}

ValueId Rewriter::add(Node node, model::Value output) {
  node.output = add_value(graph_, std::move(output));
  keep(std::move(node));
  return nodes_.back().output;
}

ValueId Rewriter::add_constant(std::string name, model::Tensor tensor) {
  return model::add_constant(graph_, std::move(name), std::move(tensor));
}

void Rewriter::apply_replacements(std::vector<ValueId>& ids) const {
  for (ValueId& id : ids) {
    if (replacements_.contains(id)) id = replacements_.at(id);
  }
}

}  // namespace perfdiff::compiler
