#include <cmath>

#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/op_table.h"
#include "compiler_core/model/onnx/proto.h"

namespace perfdiff::model::importer {
namespace {

template <Op op>
Operands binary(const Call& call) {
  return {elementwise(op, {call.input(0), call.input(1)})};
}

template <Op op>
Operands swapped(const Call& call) {
  return {elementwise(op, {call.input(1), call.input(0)})};
}

template <Op op>
Operands variadic(const Call& call) {
  Operand total = call.input(0);
  for (size_t index = 1; index < call.operands.size(); ++index) {
    total = elementwise(op, {total, call.input(index)});
  }
  return {total};
}

Operands mean(const Call& call) {
  const Operand sum = variadic<Op::add>(call)[0];
  return {sum / scalar_like(sum, static_cast<double>(call.operands.size()))};
}

Operands reciprocal(const Call& call) { return {scalar_like(call.input(0), 1) / call.input(0)}; }

Operands power(const Call& call) {
  const Operand base = call.input(0);
  const Operand exponent = call.input(1);
  // An integer to the power of 0.5 must not become an integer to the power of 0.
  DType dtype = base.dtype();
  if (!is_float(dtype) && is_float(exponent.dtype())) {
    const bool folds = call.builder.is_constant(base) && call.builder.is_constant(exponent);
    dtype = folds ? DType::f64 : DType::f32;
  }
  return {cast(elementwise(Op::pow, {cast(base, dtype), cast(exponent, dtype)}), base.dtype())};
}

Operand truncated(Operand x) {
  if (!is_float(x.dtype())) return x;
  return elementwise(Op::floor, {elementwise(Op::abs, {x})}) * elementwise(Op::sign, {x});
}

Operands modulo(const Call& call) {
  const Operand dividend = call.input(0);
  const Operand divisor = call.input(1);
  const Operand remainder = dividend - truncated(dividend / divisor) * divisor;
  if (call.flag("fmod")) return {remainder};
  // Without fmod, the result takes the divisor's sign.
  const Operand signs = elementwise(Op::sign, {remainder}) * elementwise(Op::sign, {divisor});
  const Operand signs_differ = elementwise(Op::less, {signs, scalar_like(signs, 0)});
  return {elementwise(Op::where, {signs_differ, remainder + divisor, remainder})};
}

Operands is_nan(const Call& call) {
  return {elementwise(Op::logical_not, {elementwise(Op::equal, {call.input(0), call.input(0)})})};
}

Operands is_infinite(const Call& call) {
  const Operand x = call.input(0);
  check_float(x);
  // Nothing equals NaN, so it stands for a sign that is not asked for.
  const auto equals = [&](const std::string& key, double infinity) {
    return elementwise(Op::equal, {x, scalar_like(x, call.integer(key, 1) != 0 ? infinity : NAN)});
  };
  return {elementwise(Op::logical_or,
                      {equals("detect_positive", INFINITY), equals("detect_negative", -INFINITY)})};
}

Operands where(const Call& call) {
  return {elementwise(Op::where, {call.input(0), call.input(1), call.input(2)})};
}

Operands cast_to(const Call& call) {
  return {cast(call.input(0), dtype_of(call.attribute<int64_t>("to")))};
}

Operands cast_like(const Call& call) { return {cast(call.input(0), call.input(1).dtype())}; }

}  // namespace

OpTable arithmetic_ops() {
  return {
      {"Abs", unary<Op::abs>},
      {"Add", binary<Op::add>, 2},
      {"And", binary<Op::logical_and>, 2},
      {"Cast", cast_to, 1, "to saturate round_mode"},
      {"CastLike", cast_like, 2, "saturate round_mode"},
      {"Ceil", unary<Op::ceil>},
      {"Cos", unary<Op::cos>},
      {"Div", binary<Op::div>, 2},
      {"Equal", binary<Op::equal>, 2},
      {"Erf", unary<Op::erf>},
      {"Exp", unary<Op::exp>},
      {"Floor", unary<Op::floor>},
      {"Greater", swapped<Op::less>, 2},
      {"GreaterOrEqual", swapped<Op::less_or_equal>, 2},
      {"IsInf", is_infinite, 1, "detect_negative detect_positive"},
      {"IsNaN", is_nan},
      {"Less", binary<Op::less>, 2},
      {"LessOrEqual", binary<Op::less_or_equal>, 2},
      {"Log", unary<Op::log>},
      {"Max", variadic<Op::max>, any_number},
      {"Mean", mean, any_number},
      {"Min", variadic<Op::min>, any_number},
      {"Mod", modulo, 2, "fmod"},
      {"Mul", binary<Op::mul>, 2},
      {"Neg", unary<Op::neg>},
      {"Not", unary<Op::logical_not>},
      {"Or", binary<Op::logical_or>, 2},
      {"Pow", power, 2},
      {"Reciprocal", reciprocal},
      {"Round", unary<Op::round>},
      {"Sign", unary<Op::sign>},
      {"Sin", unary<Op::sin>},
      {"Sqrt", unary<Op::sqrt>},
      {"Sub", binary<Op::sub>, 2},
      {"Sum", variadic<Op::add>, any_number},
      {"Where", where, 3},
      {"Xor", binary<Op::logical_xor>, 2},
  };
}

}  // namespace perfdiff::model::importer
