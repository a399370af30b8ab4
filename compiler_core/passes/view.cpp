#include "compiler_core/passes/view.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

namespace perfdiff::compiler {

namespace {

View with_no_strides(View view, const Shape& shape) {
  view.shape = shape;
  view.strides.assign(shape.size(), 0);
  return view;
}

}  // namespace

Axes axes_between(int first, int end) {
  Axes axes(std::max(0, end - first));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Axes channels_last_order(int rank) {
  Axes order = axes_between(0, rank);
  if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

Axes memory_order(const View& view) {
  Axes order = axes_between(0, view.rank());
  std::ranges::sort(order, std::greater(), [&](int axis) {
    const bool has_no_place = view.shape[axis] == 1 || view.strides[axis] == 0;
    return std::pair(
        has_no_place ? std::numeric_limits<int64_t>::max() : std::abs(view.strides[axis]), -axis);
  });
  return order;
}

Shape dense_strides(const Shape& shape, const Axes& order) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= shape[order[i]];
  }
  return strides;
}

bool is_dense_in(const View& view, const Axes& order) {
  const Shape dense = dense_strides(view.shape, order);
  return std::ranges::all_of(
      order, [&](int axis) { return view.shape[axis] == 1 || view.strides[axis] == dense[axis]; });
}

bool is_row_major(const View& view) { return is_dense_in(view, axes_between(0, view.rank())); }

std::string_view layout_name(const View& view) {
  if (is_row_major(view)) return "row-major";
  return is_dense_in(view, channels_last_order(view.rank())) ? "channels-last" : "strided";
}

View broadcast_to(const View& view, const Shape& shape) {
  View result = with_no_strides(view, shape);
  const size_t added = shape.size() - view.shape.size();
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] != 1) result.strides[added + axis] = view.strides[axis];
  }
  return result;
}

View transposed(const View& view, const Axes& permutation) {
  View result = view;
  for (size_t axis = 0; axis < permutation.size(); ++axis) {
    result.shape[axis] = view.shape[permutation[axis]];
    result.strides[axis] = view.strides[permutation[axis]];
  }
  return result;
}

View sliced(View view, int axis, int64_t start, int64_t size, int64_t step) {
  if (size > 0) view.offset += start * view.strides[axis];
  if (size > 1) view.strides[axis] *= step;
  view.shape[axis] = size;
  return view;
}

// Works inward-out: gathers old axes while they lie end to end, and deals the run out to new ones.
std::optional<View> reshaped(const View& view, const Shape& shape) {
  View result = with_no_strides(view, shape);
  if (view.size() == 0) return result;
  int old_axis = view.rank();
  int64_t run = 1;
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (run % shape[axis] != 0) {
      if (view.shape[--old_axis] == 1) continue;
      if (run == 1) stride = view.strides[old_axis];
      if (view.strides[old_axis] != stride * run) return std::nullopt;
      run *= view.shape[old_axis];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return result;
}

}  // namespace perfdiff::compiler
