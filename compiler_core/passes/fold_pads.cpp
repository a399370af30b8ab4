#include "compiler_core/passes/fold_pads.h"

#include <algorithm>

namespace perfdiff::compiler {
namespace {

using model::Graph;
using model::Node;
using model::Op;

bool pads_space_with_zeros(const Graph& graph, const Node& pad) {
  const std::optional<model::Tensor>& filler = graph.values[pad.inputs[1]].constant;
  if (pad.text("mode") != "constant" || !filler || filler->elements<float>()[0] != 0) return false;
  const std::vector<int64_t>& pads = pad.integers("pads");
  const size_t rank = pads.size() / 2;
  return pads[0] == 0 && pads[1] == 0 && pads[rank] == 0 && pads[rank + 1] == 0;
}

void fold_into(Node& conv, const Node& pad) {
  std::vector<int64_t> pads = conv.integers("pads");
  const std::vector<int64_t>& extra = pad.integers("pads");
  const size_t spatial = pads.size() / 2;
  for (size_t axis = 0; axis < spatial; ++axis) {
    pads[axis] += extra[2 + axis];
    pads[spatial + axis] += extra[spatial + 4 + axis];
  }
  conv.attributes["pads"] = pads;
  conv.inputs[0] = pad.inputs[0];
  conv.sources.insert(conv.sources.end(), pad.sources.begin(), pad.sources.end());
}

}  // namespace

void fold_pads(Graph& graph) {
  const std::vector<std::vector<int>> readers = readers_of(graph);
  for (const Node& pad : graph.nodes) {
    if (pad.op != Op::pad || readers[pad.output].size() != 1) continue;
    if (std::ranges::count(graph.outputs, pad.output) > 0) continue;
    Node& reader = graph.nodes[readers[pad.output].front()];
    if (reader.op == Op::conv && reader.inputs[0] == pad.output &&
        pads_space_with_zeros(graph, pad)) {
      fold_into(reader, pad);
    }
  }
  remove_dead_nodes(graph);
}

}  // namespace perfdiff::compiler
