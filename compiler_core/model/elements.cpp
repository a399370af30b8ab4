#include "compiler_core/model/elements.h"

namespace perfdiff::model {
namespace {

template <typename Number>
Number load(DType dtype, const std::byte* data, int64_t offset) {
  return with_element_type(dtype, [&]<typename Stored>(Stored) {
    return element_cast<Number>(reinterpret_cast<const Stored*>(data)[offset]);
  });
}

template <typename Number>
void store(DType dtype, std::byte* data, int64_t offset, Number value) {
  with_element_type(dtype, [&]<typename Stored>(Stored) {
    reinterpret_cast<Stored*>(data)[offset] = element_cast<Stored>(value);
  });
}

}  // namespace

double Elements::real(int64_t offset) const { return load<double>(dtype_, data_, offset); }
int64_t Elements::integer(int64_t offset) const { return load<int64_t>(dtype_, data_, offset); }
void Elements::set(int64_t offset, double value) const { store(dtype_, data_, offset, value); }
void Elements::set(int64_t offset, int64_t value) const { store(dtype_, data_, offset, value); }

Shape broadcast_strides(const Shape& shape, size_t rank) {
  Shape strides = row_major_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), rank - shape.size(), 0);
  return strides;
}

Tensor strided_copy(const Tensor& input, const Shape& shape, const Shape& strides, int64_t first) {
  Tensor result(input.dtype(), shape);
  with_element_type(input.dtype(), [&]<typename Element>(Element) {
    const std::span from = input.elements<Element>();
    const std::span to = result.elements<Element>();
    for_each_index(shape, [&](const Shape& index, int64_t offset) {
      to[offset] = from[first + offset_of(index, strides)];
    });
  });
  return result;
}

AroundAxis around_axis(const Shape& shape, size_t axis) {
  const std::span sizes(shape);
  return {element_count(sizes.first(axis)), sizes[axis], element_count(sizes.subspan(axis + 1))};
}

}  // namespace perfdiff::model
