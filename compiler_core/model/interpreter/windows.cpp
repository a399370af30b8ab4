#include <limits>

#include "compiler_core/model/elements.h"
#include "compiler_core/model/interpreter/ops.h"

namespace perfdiff::model::interpreter {
namespace {

Shape spatial_axes(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

// What the kernel covers at one output position, within one channel.
struct Window {
  struct Tap {
    int64_t kernel_offset;
    int64_t input_offset;
  };

  std::vector<Tap> taps;     // those that fall on the input
  int64_t padded_count = 0;  // those that fall on the input or its padding
};

Window window_at(const Node& node, const Shape& input, const Shape& kernel, const Shape& position) {
  const std::vector<int64_t>& strides = node.integers("strides");
  const std::vector<int64_t>& dilations = node.integers("dilations");
  const std::vector<int64_t>& pads = node.integers("pads");
  Window window;
  for_each_index(kernel, [&](const Shape& tap, int64_t kernel_offset) {
    bool is_on_input = true;
    int64_t input_offset = 0;
    for (size_t axis = 0; axis < input.size(); ++axis) {
      const int64_t at = position[axis] * strides[axis] + tap[axis] * dilations[axis] - pads[axis];
      if (at >= input[axis] + pads[input.size() + axis]) return;
      is_on_input = is_on_input && at >= 0 && at < input[axis];
      input_offset = input_offset * input[axis] + at;
    }
    ++window.padded_count;
    if (is_on_input) window.taps.push_back({kernel_offset, input_offset});
  });
  return window;
}

// Fills the result with `compute(window, sample, channel)`.
template <typename Compute>
Tensor slide(const Call& call, const Shape& kernel, Compute compute) {
  Tensor result = call.new_result();
  const Elements output(result);
  const Shape input = spatial_axes(call.inputs[0].shape());
  const Shape positions = spatial_axes(result.shape());
  const int64_t plane = element_count(positions);
  for_each_index(positions, [&](const Shape& position, int64_t offset) {
    const Window window = window_at(call.node, input, kernel, position);
    for_each_index({result.shape()[0], result.shape()[1]}, [&](const Shape& index, int64_t planes) {
      output.set(planes * plane + offset, compute(window, index[0], index[1]));
    });
  });
  return result;
}

}  // namespace

Tensor conv(const Call& call) {
  const Tensor data = factor_of(call, 0);
  const Tensor weights = factor_of(call, 1);
  const std::span input = data.elements<double>();
  const std::span filters = weights.elements<double>();
  const Shape kernel = spatial_axes(weights.shape());
  const int64_t input_plane = element_count(spatial_axes(data.shape()));
  const int64_t kernel_plane = element_count(kernel);
  const int64_t group_inputs = weights.shape()[1];
  const int64_t group_outputs = weights.shape()[0] / call.node.integer("group");

  return slide(call, kernel, [&](const Window& window, int64_t sample, int64_t filter) {
    double sum = call.inputs.size() > 2 ? Elements(call.inputs[2]).real(filter) : 0;
    const int64_t first_plane = sample * data.shape()[1] + filter / group_outputs * group_inputs;
    for (int64_t channel = 0; channel < group_inputs; ++channel) {
      for (const Window::Tap& tap : window.taps) {
        sum += input[(first_plane + channel) * input_plane + tap.input_offset] *
               filters[(filter * group_inputs + channel) * kernel_plane + tap.kernel_offset];
      }
    }
    return sum;
  });
}

Tensor pool(const Call& call) {
  const Elements input(call.inputs[0]);
  const Shape& shape = call.inputs[0].shape();
  const int64_t plane = element_count(spatial_axes(shape));
  const bool is_max = call.node.op == Op::max_pool;
  const bool counts_padding = !is_max && call.node.integer("count_include_pad") != 0;

  const auto pooled = [&](const Window& window, int64_t sample, int64_t channel) {
    double largest = -std::numeric_limits<double>::infinity();
    double sum = 0;
    for (const Window::Tap& tap : window.taps) {
      const double value = input.real((sample * shape[1] + channel) * plane + tap.input_offset);
      largest = std::max(largest, value);
      sum += value;
    }
    const int64_t count = counts_padding ? window.padded_count : std::ssize(window.taps);
    return is_max ? largest : sum / static_cast<double>(std::max<int64_t>(count, 1));
  };
  return slide(call, call.node.integers("kernel_shape"), pooled);
}

}  // namespace perfdiff::model::interpreter
