#include <cmath>
#include <limits>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/elements.h"
#include "compiler_core/model/interpreter/ops.h"

namespace perfdiff::model::interpreter {
namespace {

// Has `change` rewrite each run of elements along the middle one of three axes.
template <typename Change>
Tensor change_lines(const Call& call, const AroundAxis& sizes, Change change) {
  Tensor result = call.new_result();
  const Elements input(call.inputs[0]);
  const Elements output(result);
  std::vector<double> line(sizes.size);
  for_each_index({sizes.outer, sizes.inner}, [&](const Shape& index, int64_t) {
    const int64_t first = index[0] * sizes.size * sizes.inner + index[1];
    for (int64_t at = 0; at < sizes.size; ++at) line[at] = input.real(first + at * sizes.inner);
    change(line);
    for (int64_t at = 0; at < sizes.size; ++at) output.set(first + at * sizes.inner, line[at]);
  });
  return result;
}

Op combining_op(Op reduction) {
  switch (reduction) {
    case Op::reduce_max: return Op::max;
    case Op::reduce_min: return Op::min;
    case Op::reduce_prod: return Op::mul;
    default: return Op::add;
  }
}

template <typename Number>
Number identity_of(Op combining, DType dtype) {
  if (combining == Op::add || combining == Op::mul) return combining == Op::add ? 0 : 1;
  return with_element_type(dtype, [&]<typename Element>(Element) {
    using Limits = std::numeric_limits<Element>;
    const auto infinity = static_cast<Number>(Limits::infinity());
    if (Limits::has_infinity) return combining == Op::max ? -infinity : infinity;
    return static_cast<Number>(combining == Op::max ? Limits::lowest() : Limits::max());
  });
}

template <typename Number, typename Combine>
Tensor reduce_as(const Call& call, DType dtype, Combine combine) {
  const Tensor data = converted(call.inputs[0], dtype);
  const Tensor result(dtype, call.result.shape);
  const std::span input = data.elements<Number>();
  const std::span totals = result.elements<Number>();
  const Op op = combining_op(call.node.op);
  std::ranges::fill(totals, identity_of<Number>(op, call.result.dtype));

  const Shape strides = broadcast_strides(result.shape(), result.shape().size());
  for_each_index(data.shape(), [&](const Shape& index, int64_t offset) {
    Number& total = totals[offset_of(index, strides)];
    total = combine(op, total, input[offset]);
  });
  if (call.node.op == Op::reduce_mean) {
    const int64_t count = data.size() / result.size();
    for (Number& total : totals) total = combine(Op::div, total, static_cast<Number>(count));
  }
  return converted(result, call.result.dtype);
}

}  // namespace

Tensor matmul(const Call& call) {
  const Tensor left = factor_of(call, 0);
  const Tensor right = factor_of(call, 1);
  const std::span a = left.elements<double>();
  const std::span b = right.elements<double>();
  const size_t rank = call.result.shape.size();
  const int64_t depth = left.shape().back();
  Shape left_strides = broadcast_strides(left.shape(), rank);
  Shape right_strides = broadcast_strides(right.shape(), rank);
  left_strides[rank - 1] = 0;
  const int64_t right_step = std::exchange(right_strides[rank - 2], 0);

  Tensor result = call.new_result();
  const Elements output(result);
  for_each_index(result.shape(), [&](const Shape& index, int64_t offset) {
    const int64_t row = offset_of(index, left_strides);
    const int64_t column = offset_of(index, right_strides);
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k) sum += a[row + k] * b[column + k * right_step];
    output.set(offset, sum);
  });
  return result;
}

Tensor batch_norm(const Call& call) {
  const Elements input(call.inputs[0]);
  const Elements scale(call.inputs[1]);
  const Elements bias(call.inputs[2]);
  const Elements mean(call.inputs[3]);
  const Elements variance(call.inputs[4]);
  const double epsilon = call.node.real("epsilon");
  Tensor result = call.new_result();
  const Elements output(result);
  for_each_index(result.shape(), [&](const Shape& index, int64_t offset) {
    const int64_t channel = index[1];
    const double normalized =
        (input.real(offset) - mean.real(channel)) / std::sqrt(variance.real(channel) + epsilon);
    output.set(offset, normalized * scale.real(channel) + bias.real(channel));
  });
  return result;
}

Tensor layer_norm(const Call& call) {
  const auto [outer, size, inner] = around_axis(call.result.shape, call.node.integer("axis"));
  return change_lines(call, {outer, size * inner, 1}, [&](std::vector<double>& line) {
    const auto count = static_cast<double>(line.size());
    double mean = 0;
    for (const double value : line) mean += value / count;
    double variance = 0;
    for (const double value : line) variance += (value - mean) * (value - mean) / count;
    const double deviation = std::sqrt(variance + call.node.real("epsilon"));
    for (double& value : line) value = (value - mean) / deviation;
  });
}

Tensor softmax(const Call& call) {
  const AroundAxis sizes = around_axis(call.result.shape, call.node.integer("axis"));
  return change_lines(call, sizes, [&](std::vector<double>& line) {
    const double largest = std::ranges::max(line);
    double sum = 0;
    for (const double value : line) sum += std::exp(value - largest);
    for (double& value : line) {
      const double logarithm = value - largest - std::log(sum);
      value = call.node.op == Op::log_softmax ? logarithm : std::exp(logarithm);
    }
  });
}

Tensor reduce(const Call& call) {
  if (!is_float(call.result.dtype)) return reduce_as<int64_t>(call, DType::i64, integer_result);
  return reduce_as<double>(call, DType::f64, [&](Op op, double x, double y) {
    return real_result(call.node, op, x, y);
  });
}

}  // namespace perfdiff::model::interpreter
