#pragma once

#include <vector>

#include "compiler_core/model/graph.h"

namespace perfdiff::model {

// The slow, obvious meaning of each op: the tests' oracle and the constant folder. Never timed.
// `result` gives the output's type and shape.
Tensor evaluate(const Node& node, const std::vector<Tensor>& inputs, const Value& result);

// Inputs and outputs are in the graph's order.
std::vector<Tensor> interpret(const Graph& graph, const std::vector<Tensor>& inputs);

}  // namespace perfdiff::model
