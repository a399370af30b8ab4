#include "compiler_core/quantize/integer_layer.h"

#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/quantize/conversion.h"

namespace perfdiff::compiler {
namespace {

using model::DType;
using model::Node;
using model::Op;
using model::Shape;
using model::Tensor;
using model::ValueId;

Shape with_leading_ones(Shape shape, size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

// The shape of what has `count` values along the channels of a conv's output.
Shape along_channels(int64_t count, size_t rank) {
  Shape shape(rank - 1, 1);
  shape[0] = count;
  return shape;
}

// An operand's scales as they broadcast over the output. None if they vary within one sum.
std::optional<Tensor> scales_over_output(Op op, size_t operand, const Tensor& scales, size_t rank) {
  if (scales.size() == 1) return scales;
  const Shape shape = with_leading_ones(scales.shape(), rank);
  if (op == Op::matmul && shape[rank - 1 - operand] == 1) return scales;
  if (op == Op::conv && operand == 1 && shape[0] == scales.size()) {
    return scales.reshaped(along_channels(scales.size(), rank));
  }
  return std::nullopt;
}

Tensor product_of_scales(const std::vector<Tensor>& scales) {
  const size_t rank = std::max(scales[0].shape().size(), scales[1].shape().size());
  Shape shape = with_leading_ones(scales[0].shape(), rank);
  std::ranges::transform(shape, with_leading_ones(scales[1].shape(), rank), shape.begin(),
                         std::ranges::max);
  return model::evaluate({.op = Op::mul}, scales, {.shape = shape});
}

ValueId bias_over_output(Rewriter& rewriter, const Node& conv) {
  const model::Value bias = rewriter.value(conv.inputs[2]);
  const Shape shape = along_channels(bias.shape[0], rewriter.value(conv.output).shape.size());
  if (bias.constant) return rewriter.add_constant(bias.name, bias.constant->reshaped(shape));
  return rewriter.add({Op::reshape, {conv.inputs[2]}, -1, {}, {conv.sources.front()}},
                      {bias.name, DType::f32, shape});
}

}  // namespace

bool write_integer_layer(Rewriter& rewriter, const Node& layer) {
  const model::Value result = rewriter.value(layer.output);
  Node sum{.op = layer.op, .attributes = layer.attributes, .sources = layer.sources};
  std::vector<Tensor> scales;
  for (const char* zero_point_key : {"data_zero_point", "weights_zero_point"}) {
    const size_t operand = sum.inputs.size();
    const Node* dequantize = rewriter.producer(layer.inputs[operand], Op::dequantize);
    const std::optional<Conversion> conversion = conversion_of(rewriter, dequantize);
    if (!conversion) return false;
    const auto own = scales_over_output(layer.op, operand, conversion->scales, result.shape.size());
    if (!own) return false;
    scales.push_back(*own);
    sum.inputs.push_back(dequantize->inputs[0]);
    sum.attributes[zero_point_key] = conversion->zero_point;
  }

  ValueId last = rewriter.add(std::move(sum), result);
  const auto follow = [&](Op op, ValueId operand) {
    last = rewriter.add({op, {last, operand}, -1, {}, {layer.sources.front()}}, result);
  };
  follow(Op::mul, rewriter.add_constant(result.name + ".scale", product_of_scales(scales)));
  if (layer.inputs.size() > 2) follow(Op::add, bias_over_output(rewriter, layer));
  rewriter.replace(layer.output, last);
  return true;
}

}  // namespace perfdiff::compiler
