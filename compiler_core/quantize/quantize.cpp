#include "compiler_core/quantize/quantize.h"

#include <cmath>

#include "compiler_core/model/elements.h"
#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/quantize/conversion.h"
#include "compiler_core/quantize/ranges.h"

namespace perfdiff::compiler {
namespace {

using model::DType;
using model::Graph;
using model::Node;
using model::Op;
using model::Shape;
using model::Tensor;
using model::ValueId;

enum class OperandRole {
  other,    // integers, fed weights, or weights that are quantized already
  weights,  // a float constant, or a transpose of one
  activation,
  dequantized_activation,
};

std::vector<OperandRole> operand_roles(const Graph& graph) {
  std::vector<OperandRole> roles(graph.values.size());
  for (size_t id = 0; id < roles.size(); ++id) {
    if (graph.values[id].constant) roles[id] = OperandRole::weights;
  }
  for (const ValueId input : graph.inputs) roles[input] = OperandRole::activation;
  const auto varies = [&](ValueId id) { return roles[id] >= OperandRole::activation; };
  for (const Node& node : graph.nodes) {
    if (std::ranges::any_of(node.inputs, varies)) {
      roles[node.output] =
          node.op == Op::dequantize ? OperandRole::dequantized_activation : OperandRole::activation;
    } else if (node.op == Op::transpose) {
      roles[node.output] = roles[node.inputs[0]];
    }
  }
  return roles;
}

struct QuantizedParts {
  std::set<ValueId> layers;  // by their outputs
  std::set<ValueId> activations;
};

QuantizedParts parts_to_quantize(const Graph& graph) {
  const std::vector<OperandRole> roles = operand_roles(graph);
  QuantizedParts parts;
  for (const Node& node : graph.nodes) {
    if (!is_product(node.op) || graph.values[node.inputs[0]].dtype != DType::f32) continue;
    const OperandRole left = roles[node.inputs[0]];
    const OperandRole right = roles[node.inputs[1]];
    if (left == OperandRole::other || right == OperandRole::other) continue;
    if (left == right && left != OperandRole::activation) continue;
    if (node.op == Op::conv && right != OperandRole::weights) continue;
    parts.layers.insert(node.output);
    if (left != OperandRole::weights) parts.activations.insert(node.inputs[0]);
    if (right != OperandRole::weights) parts.activations.insert(node.inputs[1]);
  }
  return parts;
}

// A span too small for a scale is all zeros, which any scale holds.
float scale_for(double span, double steps) {
  const auto scale = static_cast<float>(span / steps);
  return std::isnormal(scale) ? scale : 1;
}

Conversion activation_conversion(ValueRange range) {
  constexpr int64_t steps = 255;
  const float scale = scale_for(double{range.high} - range.low, steps);
  return {Tensor::of<float>(DType::f32, {}, {scale}),
          std::clamp<int64_t>(std::lrint(-range.low / scale), 0, steps), DType::u8};
}

Conversion weights_conversion(const Tensor& weights, size_t axis, int largest) {
  const auto [outer, channels, inner] = model::around_axis(weights.shape(), axis);
  Shape shape(weights.shape().size() - axis, 1);
  shape[0] = channels;
  const Tensor scales(DType::f32, shape);
  const float* weight = weights.elements<float>().data();
  for (int64_t row = 0; row < outer; ++row) {
    for (float& magnitude : scales.elements<float>()) {
      float most = magnitude;
      for (int64_t at = 0; at < inner; ++at) most = std::max(most, std::abs(*weight++));
      magnitude = most;
    }
  }
  for (float& scale : scales.elements<float>()) scale = scale_for(scale, largest);
  return {scales, 0, DType::i8};
}

class LayerQuantizer {
 public:
  LayerQuantizer(const Graph& graph, QuantizedParts parts, const CompileOptions& options)
      : graph_(graph),
        target_(options.target),
        layers_(std::move(parts.layers)),
        ranges_(calibrated_ranges(graph, parts.activations, options)) {}

  bool operator()(Rewriter& rewriter, Node node) {
    if (layers_.contains(node.output)) {
      quantize_operands(rewriter, node);
    } else if (!is_product(node.op)) {
      // With no reader left for the floats, the producer stores only bytes.
      for (ValueId& input : node.inputs) {
        if (ranges_.contains(input) && !is_stored_anyway(input)) {
          input = activation(rewriter, input, node);
        }
      }
    }
    rewriter.keep(std::move(node));
    return true;
  }

 private:
  bool is_stored_anyway(ValueId value) const {
    return std::ranges::count(graph_.inputs, value) + std::ranges::count(graph_.outputs, value) > 0;
  }

  void quantize_operands(Rewriter& rewriter, Node& layer) {
    for (const size_t operand : {0, 1}) {
      ValueId& input = layer.inputs[operand];
      const size_t rank = rewriter.value(input).shape.size();
      const size_t output_axis = layer.op == Op::conv ? 0 : rank - 2 + operand;
      input = ranges_.contains(input) ? activation(rewriter, input, layer)
                                      : weights(rewriter, input, output_axis, layer);
    }
  }

  ValueId activation(Rewriter& rewriter, ValueId value, const Node& reader) {
    if (dequantized_.contains(value)) return dequantized_.at(value);
    const Conversion conversion = activation_conversion(ranges_.at(value));
    const model::Source source = source_for_conversion(rewriter, value, reader);
    const auto convert = [&](Op op, ValueId input, DType dtype) {
      return rewriter.add(conversion_node(rewriter, op, input, conversion, source),
                          rewriter.retyped(value, dtype));
    };
    const ValueId bytes = convert(Op::quantize, value, conversion.dtype);
    return dequantized_[value] = convert(Op::dequantize, bytes, DType::f32);
  }

  ValueId weights(Rewriter& rewriter, ValueId value, size_t axis, const Node& layer) const {
    if (const Node* producer = rewriter.producer(value)) {
      Node transpose = *producer;
      transpose.inputs = {
          weights(rewriter, transpose.inputs[0], transpose.integers("perm")[axis], layer)};
      return rewriter.add(std::move(transpose), rewriter.retyped(value, DType::f32));
    }
    const Tensor floats = rewriter.value(value).constant.value();
    const Conversion conversion = weights_conversion(floats, axis, largest_weight(layer, floats));
    const Tensor integers = model::evaluate(
        {.op = Op::quantize}, {floats, conversion.scales, conversion.zero_point_tensor()},
        rewriter.retyped(value, DType::i8));
    const ValueId stored = rewriter.add_constant(rewriter.value(value).name, integers);
    return rewriter.add(
        conversion_node(rewriter, Op::dequantize, stored, conversion, layer.sources.front()),
        rewriter.retyped(value, DType::f32));
  }

  // Without VNNI, x86's quick dot product of bytes is exact only for weights of 7 bits. A depthwise
  // layer has no use for it.
  int largest_weight(const Node& layer, const Tensor& floats) const {
    const bool is_depthwise = layer.op == Op::conv && floats.shape()[1] == 1;
    return target_.has("avx2") && !target_.has_byte_dot && !is_depthwise ? 64 : 127;
  }

  const Graph& graph_;
  Target target_;
  std::set<ValueId> layers_;
  std::map<ValueId, ValueRange> ranges_;
  std::map<ValueId, ValueId> dequantized_;
};

}  // namespace

void quantize(Graph& graph, const CompileOptions& options) {
  QuantizedParts parts = parts_to_quantize(graph);
  if (parts.layers.empty()) return;
  Rewriter::run(graph, LayerQuantizer(graph, std::move(parts), options));
}

}  // namespace perfdiff::compiler
