#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "compiler_core/model/graph.h"

namespace perfdiff::compiler {

// Writes a graph's nodes anew, in order.
class Rewriter {
 public:
  // Shows `visit` each node, its inputs already replaced. Unless that returns true, having dealt
  // with the node, the node is kept. What is no longer needed goes at the end.
  static void run(model::Graph& graph,
                  const std::function<bool(Rewriter&, const model::Node&)>& visit);

  const model::Value& value(model::ValueId id) const { return graph_.values[id]; }
  model::Value retyped(model::ValueId id, model::DType dtype) const;  // the same name and shape
  const model::Node* producer(model::ValueId id) const;  // among the new nodes; null if none
  const model::Node* producer(model::ValueId id, model::Op op) const;  // null if another op

  void keep(model::Node node);
  model::ValueId add(model::Node node, model::Value output);
  model::ValueId add_constant(std::string name, model::Tensor tensor);
  void replace(model::ValueId old_value, model::ValueId by) { replacements_[old_value] = by; }

 private:
  explicit Rewriter(model::Graph& graph) : graph_(graph) {}

  void apply_replacements(std::vector<model::ValueId>& ids) const;

  model::Graph& graph_;
  std::deque<model::Node> nodes_;  // so that a producer stays valid as nodes are added
  std::map<model::ValueId, const model::Node*> producers_;
  std::map<model::ValueId, model::ValueId> replacements_;
};

}  // namespace perfdiff::compiler
