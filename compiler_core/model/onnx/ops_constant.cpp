#include <cmath>

#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

template <typename Element>
Tensor vector_of(DType dtype, const std::vector<Element>& values) {
  return Tensor::of(dtype, {std::ssize(values)}, values);
}

template <typename Element>
Tensor scalar_of(DType dtype, Element value) {
  return Tensor::of(dtype, {}, std::vector{value});
}

Tensor constant_value(const Call& call) {
  if (call.has("value_float")) return scalar_of(DType::f32, call.attribute<float>("value_float"));
  if (call.has("value_int")) return scalar_of(DType::i64, call.attribute<int64_t>("value_int"));
  if (call.has("value_ints")) return vector_of(DType::i64, call.attribute<Integers>("value_ints"));
  if (call.has("value_floats")) {
    return vector_of(DType::f32, call.attribute<std::vector<float>>("value_floats"));
  }
  return call.attribute<Tensor>("value");
}

Operands constant(const Call& call) { return {call.builder.constant(constant_value(call))}; }

Operands constant_of_shape(const Call& call) {
  const Tensor value = call.has("value") ? call.attribute<Tensor>("value") : Tensor(DType::f32, {});
  return {expand(as_scalar(call.builder.constant(value)), call.integers(0, "input"))};
}

Operands shape(const Call& call) {
  const int64_t rank = call.input(0).rank();
  const auto clamped = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamped(call.integer("start", 0));
  const int64_t end = std::max(start, clamped(call.integer("end", rank)));
  return {call.builder.constant(
      vector_of(DType::i64, sizes_between(call.input(0).shape(), start, end)))};
}

Operands size(const Call& call) {
  return {call.builder.constant(scalar_of(DType::i64, call.input(0).size()))};
}

Operands range(const Call& call) {
  const auto number = [&](size_t index, std::string_view role) {
    const Tensor tensor = call.constant(index, role);
    check_length(tensor.size(), 1, role);
    return Elements(tensor).real(0);
  };
  const double start = number(0, "start");
  const double steps = std::ceil((number(1, "limit") - start) / number(2, "delta"));
  if (!std::isfinite(steps)) malformed("it never ends");
  const Shape shape = {std::max<int64_t>(element_cast<int64_t>(steps), 0)};
  check_computable(shape);
  const Operand positions = call.builder.constant(vector_of(DType::i64, counting_to(shape[0])));
  return {cast(positions, call.input(0).dtype()) * as_scalar(call.input(2)) +
          as_scalar(call.input(0))};
}

}  // namespace

OpTable constant_ops() {
  return {
      {"Constant", constant, 0, "value value_float value_floats value_int value_ints"},
      {"ConstantOfShape", constant_of_shape, 1, "value"},
      {"Range", range, 3, "stash_type"},
      {"Shape", shape, 1, "start end"},
      {"Size", size},
  };
}

}  // namespace perfdiff::model::importer
