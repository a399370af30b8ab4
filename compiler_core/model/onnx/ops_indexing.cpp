#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

Operands join(const Call& call) {
  const int64_t axis = checked_axis(call.attribute<int64_t>("axis"), call.input(0).rank());
  return {concat(call.inputs(), axis)};
}

struct Stride {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

Stride clamped_stride(int64_t start, int64_t end, int64_t step, int64_t size) {
  if (step == 0) malformed("it has a step of 0");
  if (size == 0) return {};
  const auto clamped = [&](int64_t position, int64_t low, int64_t high) {
    return std::clamp(position < 0 ? position + size : position, low, high);
  };
  const int64_t last = step > 0 ? size : size - 1;
  start = clamped(start, 0, last);
  end = clamped(end, step > 0 ? 0 : -1, last);
  step = std::clamp(step, -size, size);
  const int64_t distance = step > 0 ? end - start : start - end;
  if (distance <= 0) return {};
  const int64_t count = (distance - 1) / std::abs(step) + 1;
  return {start, count == 1 ? 1 : step, count};
}

Operands strided_slice(const Call& call) {
  const Operand x = call.input(0);
  const Integers starts = call.list(1, "starts");
  const Integers ends = call.list(2, "ends");
  const int64_t count = std::ssize(starts);
  const Integers axes =
      checked_axes(call.optional_list(3, "axes").value_or(counting_to(count)), x.rank());
  const Integers steps = call.optional_list(4, "steps").value_or(Integers(count, 1));
  check_length(ends.size(), count, "ends");
  check_length(axes.size(), count, "axes");
  check_length(steps.size(), count, "steps");

  Integers every_start(x.rank(), 0);
  Integers every_step(x.rank(), 1);
  Shape shape = x.shape();
  for (int64_t at = 0; at < count; ++at) {
    const Stride stride = clamped_stride(starts[at], ends[at], steps[at], shape[axes[at]]);
    every_start[axes[at]] = stride.start;
    every_step[axes[at]] = stride.step;
    shape[axes[at]] = stride.count;
  }
  return {slice(x, every_start, every_step, shape)};
}

// The last part is the smaller one when they cannot be equal.
Integers even_parts(int64_t total, int64_t count) {
  Integers sizes(count, (total + count - 1) / count);
  sizes.back() = total - sizes[0] * (count - 1);
  return sizes;
}

Operands split(const Call& call) {
  const Operand x = call.input(0);
  const int64_t axis = call.axis(0);
  const int64_t count = std::ssize(call.node.outputs);
  if (count == 0 || call.integer("num_outputs", count) != count)
    malformed("it has {} outputs", count);
  const Integers sizes = call.optional_list(1, "split").value_or(even_parts(x.size(axis), count));
  check_length(sizes.size(), count, "split");

  Operands parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > x.size(axis) - start) break;
    parts.push_back(slice_axis(x, axis, start, size));
    start += size;
  }
  if (std::ssize(parts) != count || start != x.size(axis)) {
    malformed("parts of {} do not make up an axis of size {}", attribute_text(sizes), x.size(axis));
  }
  return parts;
}

Operands gather_along(const Call& call) {
  return {gather(call.input(0), call.input(1), call.axis(0))};
}

[[noreturn]] void fail_indexes(Operand indexes, Operand data) {
  malformed("indexes of shape {} do not fit data of shape {}", shape_text(indexes.shape()),
            shape_text(data.shape()));
}

// For each element of `shape`, its offset in a tensor of `sizes` if its index along `axis` were 0.
Tensor offsets_across(const Shape& shape, const Shape& sizes, int64_t axis) {
  Shape strides = row_major_strides(sizes);
  strides[axis] = 0;
  Tensor offsets(DType::i64, shape);
  const std::span elements = offsets.elements<int64_t>();
  for_each_index(shape,
                 [&](const Shape& index, int64_t at) { elements[at] = offset_of(index, strides); });
  return offsets;
}

// A gather along one axis turns each index into an offset, and another picks from all the data.
Operands gather_elements(const Call& call) {
  const Operand data = call.input(0);
  const Operand indexes = call.input(1);
  const int64_t axis = call.axis(0);
  const Shape sizes = data.shape();
  if (indexes.rank() != data.rank() ||
      !std::ranges::equal(without_axes(indexes.shape(), {axis}), without_axes(sizes, {axis}),
                          std::less_equal())) {
    fail_indexes(indexes, data);
  }
  call.builder.budget().pay_to_fill(DType::i64, {sizes[axis]});
  call.builder.budget().pay_to_fill(DType::i64, indexes.shape());
  Integers steps = counting_to(sizes[axis]);
  const int64_t stride = row_major_strides(sizes)[axis];
  for (int64_t& step : steps) step *= stride;
  const Operand along = gather(integer_vector(call.builder, steps), indexes, 0);
  const Operand across = call.builder.constant(offsets_across(indexes.shape(), sizes, axis));
  return {gather(reshape(data, {data.size()}), along + across, 0)};
}

// GatherND and ScatterND address the leading axes of their data by tuples of indexes. With those
// axes merged, each tuple is the number of a row.
struct AddressedRows {
  Operand matrix;
  Integers rows;
  Shape picked_shape;  // of what the tuples address, all together
};

AddressedRows addressed_rows(const Call& call, int64_t batch_axes) {
  const Operand data = call.input(0);
  const Operand tuples = call.input(1);
  const Integers indexes = call.integers(1, "indices");
  const Shape sizes = data.shape();
  const int64_t length = tuples.size(-1);
  if (length == 0 || batch_axes < 0 || batch_axes >= tuples.rank() ||
      batch_axes + length > data.rank() ||
      sizes_between(sizes, 0, batch_axes) != sizes_between(tuples.shape(), 0, batch_axes)) {
    fail_indexes(tuples, data);
  }
  const int64_t indexes_per_batch = as_matrix(tuples.shape(), batch_axes)[1];
  Integers rows;
  for (int64_t first = 0; first < std::ssize(indexes); first += length) {
    int64_t& row = rows.emplace_back(first / indexes_per_batch);
    for (int64_t at = 0; at < length; ++at) {
      const int64_t size = sizes[batch_axes + at];
      row = row * size + checked_index(indexes[first + at], size);
    }
  }
  return {reshape(data, as_matrix(sizes, batch_axes + length)), rows,
          joined(sizes_between(tuples.shape(), 0, tuples.rank() - 1),
                 sizes_between(sizes, batch_axes + length, data.rank()))};
}

Operands gather_nd(const Call& call) {
  const auto [matrix, rows, picked_shape] = addressed_rows(call, call.integer("batch_dims", 0));
  return {reshape(gather(matrix, integer_vector(call.builder, rows), 0), picked_shape)};
}

// Each row of the result is picked from the data or from the updates, which are put after it.
Operands scatter_nd(const Call& call) {
  call.choice("reduction", {"none"});
  const auto [matrix, rows, picked_shape] = addressed_rows(call, 0);
  check_has_shape(call.input(2), picked_shape, "updates");
  const Operand updates = reshape(call.input(2), {std::ssize(rows), matrix.size(1)});
  const int64_t count = matrix.size(0);
  call.builder.budget().pay_to_fill(DType::i64, {count});
  Integers picks = counting_to(count);
  for (int64_t update = 0; update < std::ssize(rows); ++update)
    picks[rows[update]] = count + update;
  const Operand picked =
      gather(concat({matrix, updates}, 0), integer_vector(call.builder, picks), 0);
  return {reshape(picked, call.input(0).shape())};
}

Operands triangle(const Call& call) {
  const Operand x = call.input(0);
  check_rank_at_least(x, 2);
  const Integers diagonal = call.optional_list(1, "k").value_or(Integers{0});
  check_length(diagonal.size(), 1, "k");
  const Operand kept = triangle_mask(call.builder, {x.size(-2), x.size(-1)}, diagonal[0],
                                     call.integer("upper", 1) != 0 ? Half::upper : Half::lower);
  return {elementwise(Op::where, {kept, x, scalar_like(x, 0)})};
}

}  // namespace

OpTable indexing_ops() {
  return {
      {"Concat", join, any_number, "axis"},
      {"Gather", gather_along, 2, "axis"},
      {"GatherElements", gather_elements, 2, "axis"},
      {"GatherND", gather_nd, 2, "batch_dims"},
      {"ScatterND", scatter_nd, 3, "reduction"},
      {"Slice", strided_slice, 5, "starts ends axes"},
      {"Split", split, 2, "axis split num_outputs"},
      {"Trilu", triangle, 2, "upper"},
  };
}

}  // namespace perfdiff::model::importer
