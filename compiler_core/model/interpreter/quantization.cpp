#include <cmath>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/elements.h"
#include "compiler_core/model/interpreter/ops.h"

namespace perfdiff::model::interpreter {
namespace {

// Fills `to` with `convert(element, scale, zero point)`. Whole models' weights pass through here as
// they load, so it goes by runs of elements rather than index by index.
template <typename From, typename To, typename Convert>
void convert_runs(const Call& call, std::span<From> from, std::span<To> to, Convert convert) {
  const Tensor zero_tensor = converted(call.inputs[2], DType::f32);
  const std::span scales = call.inputs[1].elements<float>();
  const std::span zero_points = zero_tensor.elements<float>();
  Shape runs = call.result.shape.empty() ? Shape{1} : call.result.shape;
  const Shape scale_strides = broadcast_strides(call.inputs[1].shape(), runs.size());
  const Shape zero_strides = broadcast_strides(zero_tensor.shape(), runs.size());
  const int64_t scale_step = scale_strides.back();
  const int64_t zero_step = zero_strides.back();
  const auto is_uniform = [&](size_t axis) {
    return scale_strides[axis] + zero_strides[axis] == 0;
  };
  do {
    runs.pop_back();
  } while (!runs.empty() && is_uniform(runs.size()) && is_uniform(runs.size() - 1));

  const int64_t length = std::ssize(to) / element_count(runs);
  for_each_index(runs, [&](const Shape& index, int64_t run) {
    const float* scale = &scales[offset_of(index, scale_strides)];
    const float* zero_point = &zero_points[offset_of(index, zero_strides)];
    const From* input = &from[run * length];
    To* output = &to[run * length];
    for (int64_t at = 0; at < length; ++at) {
      output[at] = convert(input[at], scale[at * scale_step], zero_point[at * zero_step]);
    }
  });
}

Tensor whole_input(const Call& call) {
  return call.inputs[0].shape() == call.result.shape ? call.inputs[0] : expand(call);
}

template <typename Integer>
Tensor quantize_to(const Call& call) {
  const Tensor input = whole_input(call);
  Tensor result = call.new_result();
  convert_runs(call, input.elements<float>(), result.elements<Integer>(),
               [](float x, float scale, float zero_point) {
                 return element_cast<Integer>(std::rint(x / scale) + zero_point);
               });
  return result;
}

}  // namespace

Tensor quantize(const Call& call) {
  return call.result.dtype == DType::u8 ? quantize_to<uint8_t>(call) : quantize_to<int8_t>(call);
}

Tensor dequantize(const Call& call) {
  const Tensor input = whole_input(call);
  Tensor result = call.new_result();
  with_element_type(input.dtype(), [&]<typename Integer>(Integer) {
    convert_runs(call, input.elements<Integer>(), result.elements<float>(),
                 [](Integer x, float scale, float zero_point) {
                   return (static_cast<float>(x) - zero_point) * scale;
                 });
  });
  return result;
}

Tensor factor_of(const Call& call, size_t index) {
  Tensor factor = converted(call.inputs[index], DType::f64);
  if (is_float(call.inputs[index].dtype())) return factor;
  const int64_t zero = call.node.integer(index == 0 ? "data_zero_point" : "weights_zero_point");
  for (double& element : factor.elements<double>()) element -= static_cast<double>(zero);
  return factor;
}

}  // namespace perfdiff::model::interpreter
