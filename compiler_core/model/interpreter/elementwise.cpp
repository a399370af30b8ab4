#include <cmath>

#include "compiler_core/model/elements.h"
#include "compiler_core/model/interpreter/ops.h"

namespace perfdiff::model::interpreter {
namespace {

[[noreturn]] void fail_operand_type(Op op) {
  throw std::logic_error(std::string(name_of(op)) + " is not defined for this element type");
}

template <typename Number>
Number sign_of(Number x) {
  return static_cast<Number>(static_cast<int>(x > 0) - static_cast<int>(x < 0));
}

int64_t wrapping_product(int64_t x, int64_t y) {
  return static_cast<int64_t>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
}

int64_t wrapping_sum(int64_t x, int64_t y) {
  return static_cast<int64_t>(static_cast<uint64_t>(x) + static_cast<uint64_t>(y));
}

int64_t quotient(int64_t x, int64_t y) {
  if (y == 0) return 0;
  return y == -1 ? wrapping_product(x, -1) : x / y;
}

int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  int64_t result = 1;
  for (; exponent != 0; exponent /= 2, base = wrapping_product(base, base)) {
    if (exponent % 2 != 0) result = wrapping_product(result, base);
  }
  return result;
}

}  // namespace

double real_result(const Node& node, Op op, double x, double y) {
  switch (op) {
    case Op::abs: return std::abs(x);
    case Op::ceil: return std::ceil(x);
    case Op::cos: return std::cos(x);
    case Op::elu: return x < 0 ? node.real("alpha") * std::expm1(x) : x;
    case Op::erf: return std::erf(x);
    case Op::exp: return std::exp(x);
    case Op::floor: return std::floor(x);
    case Op::hard_sigmoid: return std::clamp(node.real("alpha") * x + node.real("beta"), 0.0, 1.0);
    case Op::leaky_relu: return x < 0 ? node.real("alpha") * x : x;
    case Op::log: return std::log(x);
    case Op::neg: return -x;
    case Op::relu: return std::max(x, 0.0);
    case Op::round: return std::nearbyint(x);
    case Op::sigmoid: return 1 / (1 + std::exp(-x));
    case Op::sign: return sign_of(x);
    case Op::sin: return std::sin(x);
    case Op::softplus: return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    case Op::sqrt: return std::sqrt(x);
    case Op::tanh: return std::tanh(x);
    case Op::add: return x + y;
    case Op::sub: return x - y;
    case Op::mul: return x * y;
    case Op::div: return x / y;
    case Op::pow: return std::pow(x, y);
    case Op::max: return std::isnan(y) ? y : std::max(x, y);
    case Op::min: return std::isnan(y) ? y : std::min(x, y);
    case Op::prelu: return x < 0 ? x * y : x;
    case Op::equal: return static_cast<double>(x == y);
    case Op::less: return static_cast<double>(x < y);
    case Op::less_or_equal: return static_cast<double>(x <= y);
    default: fail_operand_type(op);
  }
}

int64_t integer_result(Op op, int64_t x, int64_t y) {
  switch (op) {
    case Op::abs: return wrapping_product(x, sign_of(x));
    case Op::logical_not: return 1 - x;
    case Op::neg: return wrapping_product(x, -1);
    case Op::relu: return std::max<int64_t>(x, 0);
    case Op::sign: return sign_of(x);
    case Op::add: return wrapping_sum(x, y);
    case Op::sub: return wrapping_sum(x, wrapping_product(y, -1));
    case Op::mul: return wrapping_product(x, y);
    case Op::div: return quotient(x, y);
    case Op::pow: return power(x, y);
    case Op::max: return std::max(x, y);
    case Op::min: return std::min(x, y);
    case Op::equal: return static_cast<int64_t>(x == y);
    case Op::less: return static_cast<int64_t>(x < y);
    case Op::less_or_equal: return static_cast<int64_t>(x <= y);
    case Op::logical_and: return x & y;
    case Op::logical_or: return x | y;
    case Op::logical_xor: return x ^ y;
    default: fail_operand_type(op);
  }
}

Tensor elementwise(const Call& call) {
  struct Operand {
    Elements elements;
    Shape strides;

    double real(const Shape& index) const { return elements.real(offset_of(index, strides)); }
    int64_t integer(const Shape& index) const {
      return elements.integer(offset_of(index, strides));
    }
  };
  std::vector<Operand> operands;
  operands.reserve(call.inputs.size());
  for (const Tensor& input : call.inputs) {
    operands.push_back(
        {Elements(input), broadcast_strides(input.shape(), call.result.shape.size())});
  }

  const Op op = call.node.op;
  const bool is_real = is_float(call.inputs.back().dtype());
  const Operand& x = operands.front();
  const Operand& y = operands.back();
  Tensor result = call.new_result();
  const Elements output(result);
  for_each_index(result.shape(), [&](const Shape& index, int64_t offset) {
    if (op == Op::where) {
      const Operand& chosen = operands[x.integer(index) != 0 ? 1 : 2];
      is_real ? output.set(offset, chosen.real(index)) : output.set(offset, chosen.integer(index));
    } else if (is_real) {
      output.set(offset, real_result(call.node, op, x.real(index), y.real(index)));
    } else {
      output.set(offset, integer_result(op, x.integer(index), y.integer(index)));
    }
  });
  return result;
}

}  // namespace perfdiff::model::interpreter
