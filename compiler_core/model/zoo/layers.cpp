#include "compiler_core/model/zoo/layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler_core/model/error.h"

namespace perfdiff::model::zoo {
namespace {

constexpr double spread = 0.1;  // the deviation of biases, and of scales about their mean

Shape window_output(const Window& window, const Signal& image, int64_t channels) {
  Shape shape = {channels};
  for (const size_t axis : {0, 1}) {
    const int64_t padded = image.shape[axis + 1] + window.pads[axis] + window.pads[axis + 2];
    if (padded < window.extent(axis)) {
      throw InputError(
          fmt::format("a window {} across does not fit an image {} across, padding "
                      "included. Use a larger size",
                      window.extent(axis), padded));
    }
    shape.push_back((padded - window.extent(axis)) / window.strides[axis] + 1);
  }
  return shape;
}

// How many of a window's taps land on the image, on average. On a small image most miss.
double taps_inside(const Window& window, const Signal& image, const Shape& output) {
  double taps = 1;
  for (const size_t axis : {0, 1}) {
    const int64_t dilation = window.dilations[axis];
    double inside = 0;
    for (int64_t position = 0; position < output[axis + 1]; ++position) {
      const int64_t start = position * window.strides[axis] - window.pads[axis];
      const auto taps_before = [&](int64_t edge) {
        return std::clamp<int64_t>((edge - start + dilation - 1) / dilation, 0,
                                   window.kernel[axis]);
      };
      inside += taps_before(image.shape[axis + 1]) - taps_before(0);
    }
    taps *= inside / output[axis + 1];
  }
  return std::max(taps, 1.0);
}

Attributes window_attributes(const Window& window) {
  return {{"kernel_shape", window.kernel}, {"strides", window.strides}, {"pads", window.pads}};
}

std::string bias_of(Builder& builder, const std::string& module, int64_t count) {
  return builder.weights(module + ".bias", {count}, 0, spread);
}

// Spelled out through Erf, since opset 17 has no Gelu.
Signal gelu(Builder& builder, const std::string& module, const Signal& signal, const Signal& like) {
  const auto with_scalar = [&](const std::string& op_type, const Signal& left, float right) {
    return builder.node(module, op_type, {left.name, builder.floats(module, {}, {right})}, like);
  };
  const Signal scaled = with_scalar("Div", signal, std::numbers::sqrt2_v<float>);
  const Signal gate = with_scalar("Add", builder.node(module, "Erf", {scaled.name}, like), 1);
  return with_scalar("Mul", builder.node(module, "Mul", {signal.name, gate.name}, like), 0.5F);
}

}  // namespace

std::vector<int64_t> half_pads(const Window& window) {
  const int64_t rows = (window.extent(0) - 1) / 2;
  const int64_t columns = (window.extent(1) - 1) / 2;
  return {rows, columns, rows, columns};
}

std::vector<int64_t> same_pads(const Window& window, const Signal& image) {
  std::vector<int64_t> pads(4);
  for (const size_t axis : {0, 1}) {
    const int64_t size = image.shape[axis + 1];
    const int64_t last_start = (size - 1) / window.strides[axis] * window.strides[axis];
    const int64_t total = std::max<int64_t>(last_start + window.extent(axis) - size, 0);
    pads[axis] = total / 2;
    pads[axis + 2] = total - total / 2;
  }
  return pads;
}

Window square_window(int64_t kernel, int64_t stride) {
  Window window{.kernel = {kernel, kernel}, .strides = {stride, stride}};
  window.pads = half_pads(window);
  return window;
}

Signal conv(Builder& builder, const std::string& module, const Signal& image,
            const Convolution& convolution) {
  const Window& window = convolution.window;
  const Shape output = window_output(window, image, convolution.channels);
  const int64_t depth = image.shape[0] / convolution.groups;
  const double deviation =
      convolution.gain / std::sqrt(depth * taps_inside(window, image, output) * image.power);
  const Shape filters = {convolution.channels, depth, window.kernel[0], window.kernel[1]};

  std::vector<std::string> inputs = {image.name,
                                     builder.weights(module + ".weight", filters, 0, deviation)};
  if (convolution.bias) inputs.push_back(bias_of(builder, module, convolution.channels));
  Attributes attributes = window_attributes(window);
  attributes["dilations"] = window.dilations;
  attributes["group"] = convolution.groups;
  return builder.node(module, "Conv", inputs,
                      {.shape = output, .power = convolution.gain * convolution.gain}, attributes);
}

Signal batch_norm(Builder& builder, const std::string& module, const Signal& image, double gain) {
  const Shape channels = {image.shape[0]};
  return builder.node(
      module, "BatchNormalization",
      {image.name, builder.weights(module + ".weight", channels, gain, gain * spread),
       builder.weights(module + ".bias", channels, 0, gain * spread),
       builder.weights(module + ".running_mean", channels, 0, spread),
       builder.weights(module + ".running_var", channels, image.power, image.power * spread)},
      {.shape = image.shape, .power = gain * gain * (1 + 4 * spread * spread)},
      {{"epsilon", 1e-5F}});
}

Signal zero_pad(Builder& builder, const std::string& module, const Signal& image,
                const std::vector<int64_t>& pads) {
  Signal padded = image;
  padded.shape[1] += pads[0] + pads[2];
  padded.shape[2] += pads[1] + pads[3];
  padded.power *= static_cast<double>(element_count(image.shape)) / element_count(padded.shape);
  const std::string amounts =
      builder.integers(module, {8}, {0, 0, pads[0], pads[1], 0, 0, pads[2], pads[3]});
  return builder.node(module, "Pad", {image.name, amounts}, padded, {{"mode", "constant"}});
}

Signal max_pool(Builder& builder, const std::string& module, const Signal& image,
                const Window& window) {
  // Neighbours are partly alike, so their maximum gains less than that of independent values.
  const double gain = std::sqrt(std::sqrt(window.kernel[0] * window.kernel[1]));
  return builder.node(
      module, "MaxPool", {image.name},
      {.shape = window_output(window, image, image.shape[0]), .power = image.power * gain},
      window_attributes(window));
}

Signal average_pool(Builder& builder, const std::string& module, const Signal& image,
                    const Window& window) {
  return builder.node(module, "AveragePool", {image.name},
                      {.shape = window_output(window, image, image.shape[0]), .power = image.power},
                      window_attributes(window));
}

Signal global_average_pool(Builder& builder, const std::string& module, const Signal& image) {
  return builder.node(module, "GlobalAveragePool", {image.name},
                      {.shape = {image.shape[0], 1, 1}, .power = image.power});
}

Signal flatten(Builder& builder, const Signal& signal) {
  return builder.node("", "Flatten", {signal.name},
                      {.shape = {element_count(signal.shape)}, .power = signal.power},
                      {{"axis", int64_t{1}}});
}

Signal linear(Builder& builder, const std::string& module, const Signal& signal, int64_t features,
              bool bias) {
  const int64_t depth = signal.shape.back();
  const auto matrix = [&](const Shape& shape) {
    return builder.weights(module + ".weight", shape, 0, 1 / std::sqrt(depth * signal.power));
  };
  Signal like{.shape = signal.shape};
  like.shape.back() = features;

  if (signal.shape.size() == 1) {
    std::vector<std::string> inputs = {signal.name, matrix({features, depth})};
    if (bias) inputs.push_back(bias_of(builder, module, features));
    return builder.node(module, "Gemm", inputs, like, {{"transB", int64_t{1}}});
  }
  Signal product = builder.node(module, "MatMul", {signal.name, matrix({depth, features})}, like);
  if (!bias) return product;
  return builder.node(module, "Add", {bias_of(builder, module, features), product.name}, like);
}

Signal layer_norm(Builder& builder, const std::string& module, const Signal& signal,
                  float epsilon) {
  const int64_t features = signal.shape.back();
  return builder.node(module, "LayerNormalization",
                      {signal.name, builder.weights(module + ".weight", {features}, 1, spread),
                       bias_of(builder, module, features)},
                      {.shape = signal.shape}, {{"axis", int64_t{-1}}, {"epsilon", epsilon}});
}

Signal softmax(Builder& builder, const std::string& module, const Signal& signal) {
  return builder.node(module, "Softmax", {signal.name}, signal, {{"axis", int64_t{-1}}});
}

Signal activate(Builder& builder, const std::string& module, const Signal& signal,
                Activation activation) {
  // `share` is how much of a normal distribution's power the function lets through. Where that
  // depends on the power, it is a fit between the limits at small and at large values.
  const auto keeping = [&](double share) {
    return Signal{.shape = signal.shape, .power = signal.power * share};
  };
  switch (activation) {
    case Activation::none: return signal;
    case Activation::relu: return builder.node(module, "Relu", {signal.name}, keeping(0.5));
    case Activation::relu6:
      return builder.node(
          module, "Clip",
          {signal.name, builder.floats(module, {}, {0}), builder.floats(module, {}, {6})},
          keeping(0.5));
    case Activation::leaky_relu:
      return builder.node(module, "LeakyRelu", {signal.name}, keeping(0.505), {{"alpha", 0.1F}});
    case Activation::sigmoid:
      return builder.node(
          module, "Sigmoid", {signal.name},
          {.shape = signal.shape, .power = 0.25 + 0.25 * signal.power / (signal.power + 4.8)});
    case Activation::silu: {
      const Signal gate = activate(builder, module, signal, Activation::sigmoid);
      return builder.node(module, "Mul", {signal.name, gate.name},
                          keeping(0.25 + 0.25 * signal.power / (signal.power + 1.35)));
    }
    case Activation::gelu: return gelu(builder, module, signal, keeping(0.43));
  }
  throw std::logic_error("unknown activation");
}

Signal add(Builder& builder, const std::string& module, const Signal& left, const Signal& right) {
  return builder.node(module, "Add", {left.name, right.name},
                      {.shape = left.shape, .power = left.power + right.power});
}

}  // namespace perfdiff::model::zoo
