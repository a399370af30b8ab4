#include <fmt/format.h>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/elements.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/interpreter/ops.h"
#include "compiler_core/model/resize.h"

namespace perfdiff::model::interpreter {
namespace {

// Copies runs of elements between two tensors of one type.
class Copier {
 public:
  Copier(const Tensor& from, const Tensor& to)
      : from_(from.bytes().data()), to_(to.bytes().data()), width_(size_of(to.dtype())) {}

  void copy(int64_t from_offset, int64_t to_offset, int64_t count) const {
    std::copy_n(from_ + from_offset * width_, count * width_, to_ + to_offset * width_);
  }

 private:
  const std::byte* from_;
  std::byte* to_;
  int64_t width_;
};

int64_t modulo(int64_t value, int64_t period) { return (value % period + period) % period; }

// The position within [0, size) that stands for `position`, or none for the padding value.
std::optional<int64_t> padded_position(const std::string& mode, int64_t position, int64_t size) {
  if (position >= 0 && position < size) return position;
  if (mode == "constant") return std::nullopt;
  if (mode == "edge" || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  if (mode == "wrap") return modulo(position, size);
  const int64_t period = 2 * (size - 1);
  const int64_t phase = modulo(position, period);
  return std::min(phase, period - phase);
}

Tensor resize_axis(const Tensor& input, size_t axis, int64_t output_size, const ResizeTaps& taps) {
  Shape shape = input.shape();
  shape[axis] = output_size;
  Tensor result(DType::f64, shape);
  const std::span from = input.elements<double>();
  const std::span to = result.elements<double>();
  const AroundAxis sizes = around_axis(input.shape(), axis);
  for_each_index({sizes.outer, output_size, sizes.inner}, [&](const Shape& index, int64_t offset) {
    for (int64_t tap = index[1] * taps.count; tap < (index[1] + 1) * taps.count; ++tap) {
      const int64_t row = index[0] * sizes.size + taps.indexes[tap];
      to[offset] += taps.weights[tap] * from[row * sizes.inner + index[2]];
    }
  });
  return result;
}

}  // namespace

Tensor transpose(const Call& call) {
  const Shape input_strides = row_major_strides(call.inputs[0].shape());
  Shape strides;
  for (const int64_t axis : call.node.integers("perm")) strides.push_back(input_strides[axis]);
  return strided_copy(call.inputs[0], call.result.shape, strides);
}

Tensor slice(const Call& call) {
  Shape strides = row_major_strides(call.inputs[0].shape());
  const int64_t first = offset_of(call.node.integers("starts"), strides);
  const std::vector<int64_t>& steps = call.node.integers("steps");
  for (size_t axis = 0; axis < strides.size(); ++axis) strides[axis] *= steps[axis];
  return strided_copy(call.inputs[0], call.result.shape, strides, first);
}

Tensor expand(const Call& call) {
  const Shape& shape = call.result.shape;
  return strided_copy(call.inputs[0], shape,
                      broadcast_strides(call.inputs[0].shape(), shape.size()));
}

Tensor concat(const Call& call) {
  Tensor result = call.new_result();
  const int64_t axis = call.node.integer("axis");
  const auto [outer, size, inner] = around_axis(result.shape(), axis);
  int64_t start = 0;
  for (const Tensor& input : call.inputs) {
    const Copier copier(input, result);
    const int64_t run = input.shape()[axis] * inner;
    for (int64_t row = 0; row < outer; ++row)
      copier.copy(row * run, row * size * inner + start, run);
    start += run;
  }
  return result;
}

Tensor gather(const Call& call) {
  Tensor result = call.new_result();
  const Copier copier(call.inputs[0], result);
  const Elements indexes(call.inputs[1]);
  const AroundAxis sizes = around_axis(call.inputs[0].shape(), call.node.integer("axis"));
  for_each_index({sizes.outer, call.inputs[1].size()}, [&](const Shape& index, int64_t offset) {
    const int64_t picked = indexes.integer(index[1]);
    if (picked < -sizes.size || picked >= sizes.size) {
      throw InputError(fmt::format("index {} is outside an axis of size {}", picked, sizes.size));
    }
    const int64_t row = index[0] * sizes.size + modulo(picked, sizes.size);
    copier.copy(row * sizes.inner, offset * sizes.inner, sizes.inner);
  });
  return result;
}

Tensor pad(const Call& call) {
  const Shape& shape = call.inputs[0].shape();
  const Shape strides = row_major_strides(shape);
  const std::vector<int64_t>& pads = call.node.integers("pads");
  const std::string& mode = call.node.text("mode");
  Tensor result = strided_copy(call.inputs[1], call.result.shape, Shape(shape.size(), 0));
  const Copier copier(call.inputs[0], result);
  for_each_index(result.shape(), [&](const Shape& index, int64_t offset) {
    int64_t from = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const auto position = padded_position(mode, index[axis] - pads[axis], shape[axis]);
      if (!position) return;
      from += *position * strides[axis];
    }
    copier.copy(from, offset, 1);
  });
  return result;
}

Tensor resize(const Call& call) {
  Tensor tensor = converted(call.inputs[0], DType::f64);
  for (size_t axis = 0; axis < call.result.shape.size(); ++axis) {
    const int64_t size = call.result.shape[axis];
    const ResizeTaps taps = resize_taps(call.node, axis, tensor.shape()[axis], size);
    if (!taps.indexes.empty()) tensor = resize_axis(tensor, axis, size, taps);
  }
  return converted(tensor, call.result.dtype);
}

}  // namespace perfdiff::model::interpreter
