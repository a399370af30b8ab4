#include "compiler_core/model/onnx/shapes.h"

#include <numeric>
#include <set>

#include "compiler_core/model/limits.h"
#include "compiler_core/model/onnx/faults.h"

namespace perfdiff::model::importer {
namespace {

void check_rank(int64_t rank) {
  if (rank > limits::axes)
    malformed("a tensor of {} axes is past the limit of {}", rank, limits::axes);
}

}  // namespace

void check_shape(const Shape& shape) {
  check_rank(std::ssize(shape));
  int64_t room = most_elements;
  for (const int64_t size : shape) {
    if (size < 0) malformed("shape {} has a negative size", shape_text(shape));
    room /= std::max<int64_t>(size, 1);
  }
  if (room == 0) malformed("shape {} is too large", shape_text(shape));
}

void check_tensor_bytes(const Shape& shape, int64_t bytes) {
  if (bytes <= limits::tensor_bytes) return;
  fail(fmt::format("a tensor of shape {} would take {}", shape_text(shape),
                   limits::past(bytes, limits::tensor_bytes)),
       use_smaller_sizes);
}

void check_tensor_size(DType dtype, const Shape& shape) {
  check_shape(shape);
  check_tensor_bytes(shape, element_count(shape) * size_of(dtype));
}

Shape broadcast_shapes(const Shape& first, const Shape& second) {
  Shape result = joined(Shape(std::max(first.size(), second.size()) - first.size(), 1), first);
  const std::span overlap = std::span(result).last(second.size());
  for (size_t axis = 0; axis < second.size(); ++axis) {
    if (overlap[axis] == 1) overlap[axis] = second[axis];
    if (second[axis] != 1 && second[axis] != overlap[axis]) {
      malformed("shapes {} and {} do not broadcast", shape_text(first), shape_text(second));
    }
  }
  return result;
}

int64_t checked_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) malformed("a tensor of rank {} has no axis {}", rank, axis);
  return axis < 0 ? axis + rank : axis;
}

Integers checked_axes(Integers axes, int64_t rank) {
  check_rank(rank);
  std::set<int64_t> seen;
  for (int64_t& axis : axes) {
    axis = checked_axis(axis, rank);
    if (!seen.insert(axis).second) malformed("axis {} is given twice", axis);
  }
  return axes;
}

int64_t checked_index(int64_t index, int64_t size) {
  if (index < -size || index >= size) {
    malformed("index {} is outside an axis of size {}", index, size);
  }
  return index < 0 ? index + size : index;
}

Integers counting_to(int64_t end) { return axes_from(0, end); }

Integers axes_from(int64_t first, int64_t rank) {
  Integers axes(rank - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Shape sizes_between(const Shape& shape, int64_t first_axis, int64_t end_axis) {
  return {shape.begin() + first_axis, shape.begin() + end_axis};
}

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Shape without_axes(const Shape& shape, const Integers& axes) {
  Shape kept;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(axes, axis) == 0) kept.push_back(shape[axis]);
  }
  return kept;
}

Shape as_matrix(const Shape& shape, int64_t first_column_axis) {
  const std::span sizes(shape);
  return {element_count(sizes.first(first_column_axis)),
          element_count(sizes.subspan(first_column_axis))};
}

}  // namespace perfdiff::model::importer
