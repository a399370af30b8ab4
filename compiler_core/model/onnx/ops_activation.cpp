#include <numbers>

#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

Operand elu_of(Operand x, float alpha) { return elementwise(Op::elu, {x}, {{"alpha", alpha}}); }

Operand hard_sigmoid_of(Operand x, float alpha, float beta) {
  return elementwise(Op::hard_sigmoid, {x}, {{"alpha", alpha}, {"beta", beta}});
}

Operands elu(const Call& call) { return {elu_of(call.input(0), call.real("alpha", 1))}; }

Operands selu(const Call& call) {
  return {elu_of(call.input(0), call.real("alpha", 1.67326319F)) * call.real("gamma", 1.05070102F)};
}

Operands celu(const Call& call) {
  const double alpha = call.real("alpha", 1);
  return {elu_of(call.input(0) * (1 / alpha), 1) * alpha};
}

Operands leaky_relu(const Call& call) {
  return {elementwise(Op::leaky_relu, {call.input(0)}, {{"alpha", call.real("alpha", 0.01F)}})};
}

Operands prelu(const Call& call) {
  if (call.opset < 7) unsupported("PRelu before opset 7, whose slope broadcasts differently");
  check_broadcasts_to(call.input(1), call.input(0).shape());
  return {elementwise(Op::prelu, call.inputs())};
}

Operands thresholded_relu(const Call& call) {
  const Operand x = call.input(0);
  const Operand passes = elementwise(Op::less, {scalar_like(x, call.real("alpha", 1)), x});
  return {elementwise(Op::where, {passes, x, scalar_like(x, 0)})};
}

Operands hard_sigmoid(const Call& call) {
  return {hard_sigmoid_of(call.input(0), call.real("alpha", 0.2F), call.real("beta", 0.5F))};
}

Operands hard_swish(const Call& call) {
  const Operand x = call.input(0);
  return {x * hard_sigmoid_of(x, 1.0F / 6, 0.5F)};
}

Operands swish(const Call& call) {
  const Operand x = call.input(0);
  return {x * elementwise(Op::sigmoid, {x * call.real("alpha", 1)})};
}

Operands mish(const Call& call) {
  const Operand x = call.input(0);
  return {x * elementwise(Op::tanh, {elementwise(Op::softplus, {x})})};
}

Operands softsign(const Call& call) {
  const Operand x = call.input(0);
  check_float(x);
  return {x / (elementwise(Op::abs, {x}) + 1)};
}

Operands gelu(const Call& call) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  const Operand x = call.input(0);
  const Operand step =
      call.choice("approximate", {"none", "tanh"}) == "none"
          ? elementwise(Op::erf, {x * (1 / sqrt2)})
          : elementwise(Op::tanh, {(x * x * 0.044715 + 1) * x * (sqrt2 * inv_sqrtpi)});
  return {(step + 1) * x * 0.5};
}

Operands clip(const Call& call) {
  const auto bounded = [&](Op op, Operand x, size_t index, const std::string& key) {
    if (call.has_input(index)) return elementwise(op, {x, as_scalar(call.input(index))});
    if (call.has(key)) return elementwise(op, {x, scalar_like(x, call.attribute<float>(key))});
    return x;
  };
  return {bounded(Op::min, bounded(Op::max, call.input(0), 1, "min"), 2, "max")};
}

}  // namespace

OpTable activation_ops() {
  return {
      {"Celu", celu, 1, "alpha"},
      {"Clip", clip, 3, "min max"},
      {"Elu", elu, 1, "alpha"},
      {"Gelu", gelu, 1, "approximate"},
      {"HardSigmoid", hard_sigmoid, 1, "alpha beta"},
      {"HardSwish", hard_swish},
      {"LeakyRelu", leaky_relu, 1, "alpha"},
      {"Mish", mish},
      {"PRelu", prelu, 2},
      {"Relu", unary<Op::relu>},
      {"Selu", selu, 1, "alpha gamma"},
      {"Sigmoid", unary<Op::sigmoid>},
      {"Softplus", unary<Op::softplus>},
      {"Softsign", softsign},
      {"Swish", swish, 1, "alpha"},
      {"Tanh", unary<Op::tanh>},
      {"ThresholdedRelu", thresholded_relu, 1, "alpha"},
  };
}

}  // namespace perfdiff::model::importer
