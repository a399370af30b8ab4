#include <cmath>

#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

Operands constant(const Call& call) {
  const auto of = [&]<typename Element>(DType dtype, Shape shape,
                                        const std::vector<Element>& values) {
    return Operands{call.builder.constant(Tensor::of(dtype, std::move(shape), values))};
  };
  if (call.has("value_int")) return of(DType::i64, {}, Integers{call.integer("value_int", 0)});
  if (call.has("value_float")) return of(DType::f32, {}, std::vector{call.real("value_float", 0)});
  if (call.has("value_ints"))
    return {integer_vector(call.builder, call.attribute<Integers>("value_ints"))};
  if (call.has("value_floats")) {
    const auto& values = call.attribute<std::vector<float>>("value_floats");
    return of(DType::f32, {std::ssize(values)}, values);
  }
  return {call.builder.constant(call.attribute<Tensor>("value"))};
}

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
  return {integer_vector(call.builder, sizes_between(call.input(0).shape(), start, end))};
}

Operands size(const Call& call) {
  return {as_scalar(integer_vector(call.builder, {call.input(0).size()}))};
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
  call.builder.budget().pay_to_fill(DType::i64, shape);
  const Operand positions = integer_vector(call.builder, counting_to(shape[0]));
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
