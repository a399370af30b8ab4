#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "compiler_core/model/graph.h"

namespace perfdiff::compiler {

using model::DType;
using model::Shape;
using Axes = std::vector<int>;

struct Dequantization {
  float scale = 1;
  int64_t zero_point = 0;
};

// Where a tensor's elements are: index i lies at offset + sum(i[axis] * strides[axis]), counted in
// elements of one storage. A layout is only a choice of strides, so shapes keep the model's order
// of axes, and a transpose, slice or broadcast moves no data.
struct View {
  int storage = -1;
  DType dtype = DType::f32;
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  std::optional<Dequantization> dequantization;  // applied to each element as it is read

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t size() const { return model::element_count(shape); }
};

Axes axes_between(int first, int end);

// An order lists axes from the outermost in memory to the innermost.
Axes channels_last_order(int rank);
Axes memory_order(const View& view);
Shape dense_strides(const Shape& shape, const Axes& order);

bool is_dense_in(const View& view, const Axes& order);
bool is_row_major(const View& view);
std::string_view layout_name(const View& view);

View broadcast_to(const View& view, const Shape& shape);
View transposed(const View& view, const Axes& permutation);
View sliced(View view, int axis, int64_t start, int64_t size, int64_t step = 1);
std::optional<View> reshaped(const View& view, const Shape& shape);  // none if it takes a copy

}  // namespace perfdiff::compiler
