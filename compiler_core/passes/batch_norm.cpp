#include "compiler_core/passes/batch_norm.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace perfdiff::compiler {
namespace {

using model::DType;
using model::Graph;
using model::Node;
using model::Op;
using model::Tensor;
using model::ValueId;

bool parameters_are_constant(const Graph& graph, const Node& node) {
  return std::all_of(node.inputs.begin() + 1, node.inputs.end(),
                     [&](ValueId input) { return graph.values[input].constant.has_value(); });
}

std::span<float> floats_of(const Graph& graph, ValueId value) {
  return graph.values[value].constant->elements<float>();
}

// y = x * scale + shift, by channel.
struct Affine {
  Tensor scale;
  Tensor shift;
};

Affine affine_of(const Graph& graph, const Node& norm) {
  const std::span<float> gain = floats_of(graph, norm.inputs[1]);
  const std::span<float> bias = floats_of(graph, norm.inputs[2]);
  const std::span<float> mean = floats_of(graph, norm.inputs[3]);
  const std::span<float> variance = floats_of(graph, norm.inputs[4]);
  Affine affine{{DType::f32, {std::ssize(gain)}}, {DType::f32, {std::ssize(gain)}}};
  const std::span<float> scale = affine.scale.elements<float>();
  const std::span<float> shift = affine.shift.elements<float>();
  for (size_t channel = 0; channel < gain.size(); ++channel) {
    scale[channel] = gain[channel] / std::sqrt(variance[channel] + norm.real("epsilon"));
    shift[channel] = bias[channel] - mean[channel] * scale[channel];
  }
  return affine;
}

void fold_into(Graph& graph, Node& conv, const Node& norm) {
  const Affine affine = affine_of(graph, norm);
  const std::span<float> scale = affine.scale.elements<float>();
  const std::span<float> weights = floats_of(graph, conv.inputs[1]);
  const Tensor scaled(DType::f32, graph.values[conv.inputs[1]].shape);
  for (size_t channel = 0; channel < scale.size(); ++channel) {
    const size_t filter = weights.size() / scale.size();
    std::ranges::transform(weights.subspan(channel * filter, filter),
                           scaled.elements<float>().subspan(channel * filter).begin(),
                           [factor = scale[channel]](float weight) { return weight * factor; });
    if (conv.inputs.size() > 2) {
      affine.shift.elements<float>()[channel] +=
          floats_of(graph, conv.inputs[2])[channel] * scale[channel];
    }
  }
  const std::string name = graph.values[conv.inputs[1]].name;
  conv.inputs = {conv.inputs[0], add_constant(graph, name + ".folded", scaled),
                 add_constant(graph, name + ".bias", affine.shift)};
  conv.output = norm.output;
  conv.sources.insert(conv.sources.end(), norm.sources.begin(), norm.sources.end());
}

void append_lowered(Graph& graph, const Node& norm, std::vector<Node>& nodes) {
  const model::Value result = graph.values[norm.output];
  model::Shape by_channel(std::max<size_t>(result.shape.size(), 2) - 1, 1);
  by_channel[0] = model::element_count(graph.values[norm.inputs[1]].shape);
  const auto add = [&](Op op, std::vector<ValueId> inputs, const model::Shape& shape) {
    const std::string name = result.name + "." + std::to_string(graph.values.size());
    const ValueId output = add_value(graph, {name, DType::f32, shape});
    nodes.push_back({op, std::move(inputs), output, {}, norm.sources});
    return output;
  };

  ValueId scale = 0;
  ValueId shift = 0;
  if (parameters_are_constant(graph, norm)) {
    const Affine affine = affine_of(graph, norm);
    scale = add_constant(graph, result.name + ".scale", affine.scale.reshaped(by_channel));
    shift = add_constant(graph, result.name + ".shift", affine.shift.reshaped(by_channel));
  } else {
    const auto parameter = [&](int i) { return add(Op::reshape, {norm.inputs[i]}, by_channel); };
    const ValueId epsilon = add_constant(graph, result.name + ".epsilon",
                                         Tensor::of<float>(DType::f32, {}, {norm.real("epsilon")}));
    const ValueId deviation =
        add(Op::sqrt, {add(Op::add, {parameter(4), epsilon}, by_channel)}, by_channel);
    scale = add(Op::div, {parameter(1), deviation}, by_channel);
    const ValueId scaled_mean = add(Op::mul, {parameter(3), scale}, by_channel);
    shift = add(Op::sub, {parameter(2), scaled_mean}, by_channel);
  }
  const ValueId scaled = add(Op::mul, {norm.inputs[0], scale}, result.shape);
  nodes.push_back({Op::add, {scaled, shift}, norm.output, {}, norm.sources});
}

}  // namespace

void fold_batch_norms(Graph& graph) {
  const std::vector<std::vector<int>> readers = readers_of(graph);
  std::vector<bool> folded(graph.nodes.size());
  std::vector<Node> kept;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    if (folded[index]) continue;
    Node& node = kept.emplace_back(std::move(graph.nodes[index]));
    if (node.op != Op::conv || !parameters_are_constant(graph, node)) continue;
    if (readers[node.output].size() != 1 || std::ranges::count(graph.outputs, node.output) > 0) {
      continue;
    }
    const int reader = readers[node.output].front();
    const Node& norm = graph.nodes[reader];
    if (norm.op != Op::batch_norm || !parameters_are_constant(graph, norm)) continue;

    const ValueId weights = node.inputs[1];
    fold_into(graph, node, norm);
    folded[reader] = true;
    // At once, or a model's weights would all be in memory twice.
    if (readers[weights].size() == 1 && std::ranges::count(graph.outputs, weights) == 0) {
      graph.values[weights].constant.reset();
    }
  }
  graph.nodes = std::move(kept);
  remove_dead_nodes(graph);
}

void lower_batch_norms(Graph& graph) {
  std::vector<Node> nodes;
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (node.op == Op::batch_norm) {
      append_lowered(graph, node, nodes);
    } else {
      nodes.push_back(std::move(node));
    }
  }
  graph.nodes = std::move(nodes);
  remove_dead_nodes(graph);
}

}  // namespace perfdiff::compiler
