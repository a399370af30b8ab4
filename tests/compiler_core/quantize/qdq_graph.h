#pragma once

#include <fmt/format.h>

#include <string>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/model/seeded.h"
#include "tests/compiler_core/test_graph.h"

namespace perfdiff::testing {

// A TestGraph with conversions, as a quantizer writes them.
class QdqGraph : public TestGraph {
 public:
  using DType = model::DType;
  using Op = model::Op;
  using Shape = model::Shape;
  using Tensor = model::Tensor;
  using ValueId = model::ValueId;

  ValueId round_trip(ValueId x, float scale = 0.02F, int zero_point = 120) {
    const ValueId step = scalar(scale);
    const ValueId zero = constant(Tensor::of<int>(DType::u8, {}, {zero_point}));
    const ValueId bytes = add(Op::quantize, {x, step, zero}, shape_of(x), {}, DType::u8);
    return add(Op::dequantize, {bytes, step, zero}, shape_of(x));
  }

  // Each index of `axis` has its own scale, and with `zero_step` its own zero point.
  ValueId weights(const Shape& shape, size_t axis, int zero_step = 0) {
    Shape spread(shape.size() - axis, 1);
    spread[0] = shape[axis];
    std::vector<double> scales;
    std::vector<int> zero_points;
    for (int index = 0; index < shape[axis]; ++index) {
      scales.push_back(0.002 * (index + 1));
      zero_points.push_back(3 + index * zero_step);
    }
    const Tensor floats = model::seeded_tensor(DType::f32, shape, graph.values.size());
    for (float& weight : floats.elements<float>()) weight *= 70;
    return add(Op::dequantize,
               {constant(model::converted(floats, DType::i8)),
                constant(Tensor::of(DType::f32, spread, scales)),
                constant(Tensor::of(DType::i8, spread, zero_points))},
               shape);
  }

  // 3x3, with a bias.
  ValueId conv_with(ValueId data, ValueId filters, int64_t pad = 1) {
    const ValueId result = conv(data, shape_of(filters)[0], pad);
    graph.nodes.back().inputs[1] = filters;
    return result;
  }

  ValueId max_pool(ValueId data) {
    const Shape in = shape_of(data);
    return add(Op::max_pool, {data}, {in[0], in[1], in[2] / 2, in[3] / 2},
               {{"kernel_shape", Shape{2, 2}},
                {"strides", Shape{2, 2}},
                {"dilations", Shape{1, 1}},
                {"pads", Shape(4, 0)}});
  }
};

// Each node's op, with the type of its first input unless that is f32: "quantize conv:u8 mul".
inline std::string outline(const model::Graph& graph) {
  std::vector<std::string> words;
  for (const model::Node& node : graph.nodes) {
    const model::DType dtype = graph.values[node.inputs[0]].dtype;
    words.push_back(dtype == model::DType::f32
                        ? std::string(name_of(node.op))
                        : fmt::format("{}:{}", name_of(node.op), name_of(dtype)));
  }
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace perfdiff::testing
