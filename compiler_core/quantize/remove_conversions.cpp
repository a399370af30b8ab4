#include <limits>

#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/quantize/conversion.h"
#include "compiler_core/quantize/quantize.h"

namespace perfdiff::compiler {
namespace {

using model::DType;
using model::Node;
using model::Op;
using model::Tensor;
using model::ValueId;

// The result of `node`, if it reads only constants and views of them.
std::optional<Tensor> known_result(const Rewriter& rewriter, const Node& node) {
  std::vector<Tensor> inputs;
  for (const ValueId input : node.inputs) {
    const Node* producer = rewriter.producer(input);
    const bool is_viewed = producer != nullptr && model::is_view(producer->op);
    const std::optional<Tensor> known =
        is_viewed ? known_result(rewriter, *producer) : rewriter.value(input).constant;
    if (!known) return std::nullopt;
    inputs.push_back(*known);
  }
  return evaluate(node, inputs, rewriter.value(node.output));
}

bool fold_conversion(Rewriter& rewriter, const Node& node) {
  if (node.op != Op::quantize && node.op != Op::dequantize) return false;
  const std::optional<Tensor> result = known_result(rewriter, node);
  if (!result) return false;
  rewriter.replace(node.output, rewriter.add_constant(rewriter.value(node.output).name, *result));
  return true;
}

// Whether `value` cannot pass `bound`, from above for a max or from below for a min.
bool is_bounded(const Rewriter& rewriter, ValueId value, Op clamp, float bound) {
  const auto is_within = [&](float x) { return clamp == Op::max ? x >= bound : x <= bound; };
  const auto input_is_bounded = [&](ValueId input) {
    return is_bounded(rewriter, input, clamp, bound);
  };
  const Node* node = rewriter.producer(value);
  if (node == nullptr) {
    const std::optional<Tensor>& constant = rewriter.value(value).constant;
    return constant && std::ranges::all_of(constant->elements<float>(), is_within);
  }
  if (node->op == Op::softmax || node->op == Op::sigmoid) return is_within(0) && is_within(1);
  if (node->op == Op::relu) return clamp == Op::max || input_is_bounded(node->inputs[0]);
  if (node->op == clamp) return std::ranges::any_of(node->inputs, input_is_bounded);
  if (node->op == Op::max || node->op == Op::min || node->op == Op::concat) {
    return std::ranges::all_of(node->inputs, input_is_bounded);
  }
  return only_selects(rewriter, *node) && input_is_bounded(node->inputs[0]);
}

ValueId clamped(Rewriter& rewriter, ValueId value, Op clamp, const Node& quantize,
                const Conversion& conversion) {
  const int64_t lowest = conversion.dtype == DType::u8 ? 0 : std::numeric_limits<int8_t>::min();
  const int64_t level = lowest + (clamp == Op::max ? 0 : std::numeric_limits<uint8_t>::max());
  const auto steps = static_cast<float>(level - conversion.zero_point);
  // Half a step past the last level, a quantize has still cut nothing off.
  const float slack = clamp == Op::max ? -0.5F : 0.5F;
  if (conversion.is_per_tensor() &&
      is_bounded(rewriter, value, clamp, (steps + slack) * conversion.scale())) {
    return value;
  }
  Node node{Op::relu, {value}, -1, {}, quantize.sources};
  if (clamp == Op::min || steps != 0) {
    const Tensor bounds = model::evaluate(
        {.op = Op::mul}, {conversion.scales, Tensor::of<float>(DType::f32, {}, {steps})},
        {.shape = conversion.scales.shape()});
    node.op = clamp;
    node.inputs.push_back(rewriter.add_constant(rewriter.value(value).name + ".bound", bounds));
  }
  return rewriter.add(std::move(node), rewriter.retyped(value, DType::f32));
}

}  // namespace

void fold_weight_conversions(model::Graph& graph) { Rewriter::run(graph, fold_conversion); }

void drop_quantization(model::Graph& graph) {
  fold_weight_conversions(graph);
  std::map<ValueId, ValueId> clamps;  // by the quantize's output, which several nodes may read
  Rewriter::run(graph, [&](Rewriter& rewriter, const Node& node) {
    if (node.op != Op::dequantize) return false;
    const Node* quantize = rewriter.producer(node.inputs[0], Op::quantize);
    const std::optional<Conversion> conversion = conversion_of(rewriter, quantize);
    if (!conversion || conversion_of(rewriter, &node) != conversion) return false;
    const auto [clamp, is_new] = clamps.try_emplace(quantize->output, quantize->inputs[0]);
    if (is_new) {
      for (const Op op : {Op::max, Op::min}) {
        clamp->second = clamped(rewriter, clamp->second, op, *quantize, *conversion);
      }
    }
    rewriter.replace(node.output, clamp->second);
    return true;
  });
}

}  // namespace perfdiff::compiler
