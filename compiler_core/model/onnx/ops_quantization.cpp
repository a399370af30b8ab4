#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/op_table.h"
#include "compiler_core/model/onnx/proto.h"

namespace perfdiff::model::importer {
namespace {

void check_eight_bits(DType dtype) {
  if (!is_eight_bit(dtype)) unsupported("quantized values of {}", name_of(dtype));
}

void check_plain_form(const Call& call, const std::string& float_type_key) {
  if (call.integer("block_size", 0) != 0) unsupported("blocked quantization");
  if (call.flag(float_type_key) && dtype_of(call.integer(float_type_key, 0)) != DType::f32) {
    unsupported("a '{}' other than float32", float_type_key);
  }
}

// A scale or a zero point, shaped to broadcast over `x`. It is never among the fed weights.
Operand spread_over(Operand x, int64_t axis, Operand parameter, std::string_view role) {
  Builder& builder = x.builder();
  if (builder.is_constant(parameter)) parameter = builder.constant(builder.tensor_of(parameter));
  if (parameter.size() == 1) return as_scalar(parameter);
  const int64_t own_axis = checked_axis(axis, x.rank());
  check_has_shape(parameter, {x.size(own_axis)}, role);
  return reshape(parameter, joined(parameter.shape(), Shape(x.rank() - own_axis - 1, 1)));
}

Operand conversion(Op op, Operand x, Operand scale, Operand zero_point, int64_t axis) {
  if (scale.dtype() != DType::f32) unsupported("scales of {}", name_of(scale.dtype()));
  const Operands inputs = {x, spread_over(x, axis, scale, "scale"),
                           spread_over(x, axis, zero_point, "zero point")};
  return x.builder().emit(op, inputs, op == Op::quantize ? zero_point.dtype() : DType::f32,
                          x.shape());
}

Operand quantized(Operand x, Operand scale, Operand zero_point, int64_t axis) {
  check_eight_bits(zero_point.dtype());
  return conversion(Op::quantize, cast(x, DType::f32), scale, zero_point, axis);
}

Operand dequantized(Operand x, Operand scale, Operand zero_point, int64_t axis) {
  if (x.dtype() != DType::i32) check_eight_bits(x.dtype());
  check_same_type({x, zero_point});
  return conversion(Op::dequantize, x, scale, zero_point, axis);
}

Operand zero_point_or_zero(const Call& call, size_t index, DType dtype) {
  return call.has_input(index) ? call.input(index) : call.builder.constant(Tensor(dtype, {}));
}

Operand scalar_one(const Call& call) {
  return call.builder.constant(Tensor::of<float>(DType::f32, {}, {1}));
}

Operands quantize_linear(const Call& call) {
  check_plain_form(call, "precision");
  const DType dtype =
      call.flag("output_dtype") ? dtype_of(call.integer("output_dtype", 0)) : DType::u8;
  return {quantized(call.input(0), call.input(1), zero_point_or_zero(call, 2, dtype),
                    call.integer("axis", 1))};
}

Operands dequantize_linear(const Call& call) {
  check_plain_form(call, "output_dtype");
  const Operand x = call.input(0);
  return {dequantized(x, call.input(1), zero_point_or_zero(call, 2, x.dtype()),
                      call.integer("axis", 1))};
}

// The ops that take integers are imported as a float layer between conversions, which is what they
// mean. The compiler then fuses them as it does a QDQ model's.
struct FloatLayer {
  std::string_view op_type;
  int64_t data_axis;  // along which a scale or a zero point may vary
  int64_t weights_axis;

  Operand of(const Call& call, const Operands& operands) const {
    FileNode node = call.node;
    node.source.op_type = op_type;
    return import_op({call.builder, node, call.opset, {operands.begin(), operands.end()}})[0];
  }
};

constexpr FloatLayer float_conv = {"Conv", 1, 0};
constexpr FloatLayer float_matmul = {"MatMul", -2, -1};

template <const FloatLayer& layer>
Operands integer_layer(const Call& call) {
  const auto factor = [&](size_t index, int64_t axis) {
    const Operand x = call.input(index);
    return dequantized(x, scalar_one(call), zero_point_or_zero(call, index + 2, x.dtype()), axis);
  };
  return {cast(layer.of(call, {factor(0, layer.data_axis), factor(1, layer.weights_axis)}),
               DType::i32)};
}

template <const FloatLayer& layer>
Operands requantizing_layer(const Call& call) {
  const auto factor = [&](size_t first, int64_t axis) {
    return dequantized(call.input(first), call.input(first + 1), call.input(first + 2), axis);
  };
  Operands operands = {factor(0, layer.data_axis), factor(3, layer.weights_axis)};
  if (call.has_input(8)) {
    const Operand bias = call.input(8);
    operands.push_back(
        dequantized(bias, as_scalar(call.input(1)) * call.input(4), scalar_like(bias, 0), 0));
  }
  return {quantized(layer.of(call, operands), call.input(6), call.input(7), layer.data_axis)};
}

}  // namespace

OpTable quantization_ops() {
  return {
      {"ConvInteger", integer_layer<float_conv>, 4, conv_attributes},
      {"DequantizeLinear", dequantize_linear, 3, "axis block_size output_dtype"},
      {"MatMulInteger", integer_layer<float_matmul>, 4},
      {"QLinearConv", requantizing_layer<float_conv>, 9, conv_attributes},
      {"QLinearMatMul", requantizing_layer<float_matmul>, 8},
      {"QuantizeLinear", quantize_linear, 3, "axis block_size output_dtype precision saturate"},
  };
}

}  // namespace perfdiff::model::importer
