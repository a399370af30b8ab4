#include <cfloat>

#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

template <Op op>
Operand plain(Operand x, const Integers& axes) {
  return reduce(op, x, axes);
}

Operand sum(Operand x, const Integers& axes) { return reduce(Op::reduce_sum, x, axes); }
Operand sum_of_squares(Operand x, const Integers& axes) { return sum(x * x, axes); }
Operand l1_norm(Operand x, const Integers& axes) { return sum(elementwise(Op::abs, {x}), axes); }
Operand log_sum(Operand x, const Integers& axes) { return elementwise(Op::log, {sum(x, axes)}); }

Operand l2_norm(Operand x, const Integers& axes) {
  return elementwise(Op::sqrt, {sum_of_squares(x, axes)});
}

// Taking out the largest term keeps exp from overflowing. It is held finite, since infinity less
// itself is NaN.
Operand log_sum_exp(Operand x, const Integers& axes) {
  Operand largest = reduce(Op::reduce_max, x, axes);
  largest = elementwise(Op::max, {largest, scalar_like(x, -FLT_MAX)});
  largest = elementwise(Op::min, {largest, scalar_like(x, FLT_MAX)});
  return log_sum(elementwise(Op::exp, {x - largest}), axes) + largest;
}

template <Operand (*over_axes)(Operand, const Integers&)>
Operands reduction(const Call& call) {
  const Operand x = call.input(0);
  Integers axes = checked_axes(call.optional_list(1, "axes").value_or(Integers()), x.rank());
  if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = counting_to(x.rank());
  const Operand reduced = over_axes(x, axes);
  return {call.integer("keepdims", 1) != 0 ? reduced
                                           : reshape(reduced, without_axes(x.shape(), axes))};
}

// Moves the elements along an axis by `distance`, either way, and fills the gap with zeros.
Operand shifted(Operand x, int64_t axis, int64_t distance, bool backwards) {
  Shape gap = x.shape();
  gap[axis] = distance;
  const Operand zeros = expand(scalar_like(x, 0), gap);
  const Operand kept = slice_axis(x, axis, backwards ? distance : 0, x.size(axis) - distance);
  return concat(backwards ? Operands{kept, zeros} : Operands{zeros, kept}, axis);
}

// Each round doubles the run of elements that every position has summed.
Operands cumulative_sum(const Call& call) {
  Operand x = call.input(0);
  const Integers axes = checked_axes(call.integers(1, "axis"), x.rank());
  check_length(axes.size(), 1, "axis");
  if (x.size() == 0) return {x};
  const bool backwards = call.flag("reverse");
  if (call.flag("exclusive")) x = shifted(x, axes[0], 1, backwards);
  for (int64_t distance = 1; distance < x.size(axes[0]); distance *= 2) {
    x = x + shifted(x, axes[0], distance, backwards);
  }
  return {x};
}

}  // namespace

OpTable reduction_ops() {
  constexpr std::string_view attributes = "axes keepdims noop_with_empty_axes";
  return {
      {"CumSum", cumulative_sum, 2, "exclusive reverse"},
      {"ReduceL1", reduction<l1_norm>, 2, attributes},
      {"ReduceL2", reduction<l2_norm>, 2, attributes},
      {"ReduceLogSum", reduction<log_sum>, 2, attributes},
      {"ReduceLogSumExp", reduction<log_sum_exp>, 2, attributes},
      {"ReduceMax", reduction<plain<Op::reduce_max>>, 2, attributes},
      {"ReduceMean", reduction<plain<Op::reduce_mean>>, 2, attributes},
      {"ReduceMin", reduction<plain<Op::reduce_min>>, 2, attributes},
      {"ReduceProd", reduction<plain<Op::reduce_prod>>, 2, attributes},
      {"ReduceSum", reduction<sum>, 2, attributes},
      {"ReduceSumSquare", reduction<sum_of_squares>, 2, attributes},
  };
}

}  // namespace perfdiff::model::importer
