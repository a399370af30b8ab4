#pragma once

#include <cstdint>
#include <vector>

#include "compiler_core/model/tensor.h"

// Arithmetic on shapes and axes that come from a model file. Each throws a ModelFault for bad ones.
namespace perfdiff::model::importer {

using Integers = std::vector<int64_t>;

// No tensor has more elements than this, so sums of sizes and counts of bytes cannot overflow.
constexpr int64_t most_elements = int64_t{1} << 40;

void check_shape(const Shape& shape);

// Against the limit for one tensor. The second also checks the shape.
void check_tensor_bytes(const Shape& shape, int64_t bytes);
void check_tensor_size(DType dtype, const Shape& shape);

Shape broadcast_shapes(const Shape& first, const Shape& second);

// Negative axes count from the end.
int64_t checked_axis(int64_t axis, int64_t rank);
Integers checked_axes(Integers axes, int64_t rank);  // also that none repeats
int64_t checked_index(int64_t index, int64_t size);

Integers counting_to(int64_t end);  // 0, 1, ..., end - 1
Integers axes_from(int64_t first, int64_t rank);
Shape sizes_between(const Shape& shape, int64_t first_axis, int64_t end_axis);
Shape joined(Shape first, const Shape& second);
Shape without_axes(const Shape& shape, const Integers& axes);
Shape as_matrix(const Shape& shape, int64_t first_column_axis);

}  // namespace perfdiff::model::importer
