#include "compiler_core/model/onnx/algebra.h"

#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/faults.h"

namespace perfdiff::model::importer {
namespace {

bool accepts(Op op, DType dtype) {
  switch (op) {
    case Op::equal:
    case Op::where: return true;
    case Op::logical_not:
    case Op::logical_and:
    case Op::logical_or:
    case Op::logical_xor: return dtype == DType::boolean;
    case Op::abs:
    case Op::neg:
    case Op::relu:
    case Op::sign:
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::div:
    case Op::pow:
    case Op::max:
    case Op::min:
    case Op::less:
    case Op::less_or_equal: return dtype != DType::boolean;
    default: return is_float(dtype);
  }
}

}  // namespace

void check_float(Operand x) {
  if (!is_float(x.dtype())) unsupported("this op on {}", name_of(x.dtype()));
}

void check_same_type(const Operands& operands) {
  for (const Operand operand : operands) {
    if (operand.dtype() == operands[0].dtype()) continue;
    malformed("its operands have different types, {} and {}", name_of(operands[0].dtype()),
              name_of(operand.dtype()));
  }
}

void check_rank_at_least(Operand x, int64_t rank) {
  if (x.rank() >= rank) return;
  malformed("it needs a tensor of rank {} or more, not {}", rank, shape_text(x.shape()));
}

void check_has_shape(Operand x, const Shape& shape, std::string_view role) {
  if (x.shape() == shape) return;
  malformed("its {} must have shape {}, not {}", role, shape_text(shape), shape_text(x.shape()));
}

void check_broadcasts_to(Operand x, const Shape& shape) {
  if (broadcast_shapes(x.shape(), shape) == shape) return;
  malformed("shape {} does not broadcast to {}", shape_text(x.shape()), shape_text(shape));
}

Operand integer_vector(Builder& builder, const Integers& values) {
  return builder.constant(Tensor::of(DType::i64, {std::ssize(values)}, values));
}

Operand scalar_like(Operand x, double value) {
  const Tensor scalar(x.dtype(), {});
  Elements(scalar).set(0, value);
  return x.builder().constant(scalar);
}

Operand as_scalar(Operand x) {
  if (x.size() != 1) malformed("it needs a scalar, not shape {}", shape_text(x.shape()));
  return reshape(x, {});
}

Operand triangle_mask(Builder& builder, const Shape& shape, int64_t diagonal, Half half) {
  builder.budget().pay_to_fill(DType::boolean, shape);
  const Tensor mask(DType::boolean, shape);
  const std::span kept = mask.elements<bool>();
  for_each_index(shape, [&](const Shape& index, int64_t offset) {
    const int64_t own = index[1] - index[0];
    kept[offset] = half == Half::upper ? own >= diagonal : own <= diagonal;
  });
  return builder.constant(mask);
}

Operand elementwise(Op op, const Operands& operands, Attributes attributes) {
  const bool has_condition = op == Op::where;
  if (has_condition && operands[0].dtype() != DType::boolean) {
    malformed("its condition is {}, not bool", name_of(operands[0].dtype()));
  }
  check_same_type({operands.begin() + (has_condition ? 1 : 0), operands.end()});
  const DType dtype = operands.back().dtype();
  if (!accepts(op, dtype)) unsupported("{} of {}", name_of(op), name_of(dtype));

  Shape shape;
  for (const Operand operand : operands) shape = broadcast_shapes(shape, operand.shape());
  const bool compares = op == Op::equal || op == Op::less || op == Op::less_or_equal;
  return operands[0].builder().emit(op, operands, compares ? DType::boolean : dtype, shape,
                                    std::move(attributes));
}

Operand cast(Operand x, DType dtype) {
  return x.dtype() == dtype ? x : x.builder().emit(Op::cast, {x}, dtype, x.shape());
}

Operand operator+(Operand x, Operand y) { return elementwise(Op::add, {x, y}); }
Operand operator-(Operand x, Operand y) { return elementwise(Op::sub, {x, y}); }
Operand operator*(Operand x, Operand y) { return elementwise(Op::mul, {x, y}); }
Operand operator/(Operand x, Operand y) { return elementwise(Op::div, {x, y}); }
Operand operator+(Operand x, double y) { return x + scalar_like(x, y); }
Operand operator*(Operand x, double y) { return y == 1 ? x : x * scalar_like(x, y); }

Operand reshape(Operand x, const Shape& shape) {
  check_shape(shape);
  if (element_count(shape) != x.size()) {
    malformed("shape {} cannot be reshaped to {}", shape_text(x.shape()), shape_text(shape));
  }
  return x.shape() == shape ? x : x.builder().emit(Op::reshape, {x}, x.dtype(), shape);
}

Operand transpose(Operand x, const Integers& permutation) {
  if (std::ssize(permutation) != x.rank()) {
    malformed("'perm' has {} axes for a tensor of rank {}", permutation.size(), x.rank());
  }
  const Integers axes = checked_axes(permutation, x.rank());
  if (std::ranges::is_sorted(axes)) return x;
  Shape shape;
  for (const int64_t axis : axes) shape.push_back(x.size(axis));
  return x.builder().emit(Op::transpose, {x}, x.dtype(), shape, {{"perm", axes}});
}

Operand expand(Operand x, const Shape& shape) {
  check_shape(shape);
  const Shape expanded = broadcast_shapes(x.shape(), shape);
  check_shape(expanded);
  if (element_count(expanded) == x.size()) return reshape(x, expanded);
  return x.builder().emit(Op::expand, {x}, x.dtype(), expanded);
}

Operand slice(Operand x, const Integers& starts, const Integers& steps, const Shape& shape) {
  if (shape == x.shape() && steps == Integers(steps.size(), 1)) return x;
  return x.builder().emit(Op::slice, {x}, x.dtype(), shape, {{"starts", starts}, {"steps", steps}});
}

Operand slice_axis(Operand x, int64_t axis, int64_t start, int64_t count) {
  Integers starts(x.rank(), 0);
  Shape shape = x.shape();
  starts[axis] = start;
  shape[axis] = count;
  return slice(x, starts, Integers(x.rank(), 1), shape);
}

Operand concat(Operands parts, int64_t axis) {
  check_same_type(parts);
  const Operand first = parts[0];
  Shape shape = first.shape();
  shape[axis] = 0;
  for (const Operand part : parts) {
    if (part.rank() != first.rank() ||
        without_axes(part.shape(), {axis}) != without_axes(shape, {axis})) {
      malformed("shapes {} and {} cannot be joined along axis {}", shape_text(first.shape()),
                shape_text(part.shape()), axis);
    }
    shape[axis] += part.size(axis);
    check_shape(shape);
  }
  std::erase_if(parts, [](Operand part) { return part.size() == 0; });
  if (parts.size() == 1) return parts[0];
  return first.builder().emit(Op::concat, parts, first.dtype(), shape, {{"axis", axis}});
}

Operand gather(Operand data, Operand indexes, int64_t axis) {
  if (indexes.dtype() != DType::i32 && indexes.dtype() != DType::i64) {
    malformed("its indexes are {}, not integers", name_of(indexes.dtype()));
  }
  const Shape sizes = data.shape();
  const Shape shape = joined(joined(sizes_between(sizes, 0, axis), indexes.shape()),
                             sizes_between(sizes, axis + 1, data.rank()));
  Builder& builder = data.builder();
  if (builder.is_constant(indexes)) {
    const Tensor tensor = builder.tensor_of(indexes);
    builder.budget().pay_to_read(tensor);
    const Elements known(tensor);
    int64_t last = 0;
    for (int64_t at = 0; at < tensor.size(); ++at)
      last = checked_index(known.integer(at), sizes[axis]);
    if (tensor.size() == 1) return reshape(slice_axis(data, axis, last, 1), shape);
  } else if (sizes[axis] == 0) {
    malformed("it picks from an empty axis");
  }
  return builder.emit(Op::gather, {data, indexes}, data.dtype(), shape, {{"axis", axis}});
}

Operand matmul(Operand left, Operand right) {
  check_same_type({left, right});
  if (left.size(-1) != right.size(-2)) {
    malformed("shapes {} and {} cannot be multiplied", shape_text(left.shape()),
              shape_text(right.shape()));
  }
  const Shape leading = broadcast_shapes(sizes_between(left.shape(), 0, left.rank() - 2),
                                         sizes_between(right.shape(), 0, right.rank() - 2));
  return left.builder().emit(Op::matmul, {left, right}, left.dtype(),
                             joined(leading, {left.size(-2), right.size(-1)}));
}

Operand along_axis(Op op, Operand x, int64_t axis, Attributes attributes) {
  check_float(x);
  attributes["axis"] = axis;
  return x.builder().emit(op, {x}, x.dtype(), x.shape(), std::move(attributes));
}

Operand reduce(Op op, Operand x, Integers axes) {
  std::ranges::sort(axes);
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape[axis] = 1;
  if (shape == x.shape()) return x;
  return x.builder().emit(op, {x}, x.dtype(), shape, {{"axes", axes}});
}

}  // namespace perfdiff::model::importer
