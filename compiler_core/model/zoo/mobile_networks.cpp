// MobileNetV2 and EfficientNet: the networks of inverted residual blocks, with torchvision's names.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler_core/model/zoo/images.h"
#include "compiler_core/model/zoo/models.h"

namespace perfdiff::model::zoo {
namespace {

struct Stage {
  int64_t expansion;
  int64_t kernel;
  int64_t stride;  // of its first block
  int64_t channels;
  int depth;
};

using Stages = std::array<Stage, 7>;

constexpr Stages mobilenet_stages = {{{1, 3, 1, 16, 1},
                                      {6, 3, 2, 24, 2},
                                      {6, 3, 2, 32, 3},
                                      {6, 3, 2, 64, 4},
                                      {6, 3, 1, 96, 3},
                                      {6, 3, 2, 160, 3},
                                      {6, 3, 1, 320, 1}}};

constexpr Stages efficientnet_b0_stages = {{{1, 3, 1, 16, 1},
                                            {6, 3, 2, 24, 2},
                                            {6, 5, 2, 40, 2},
                                            {6, 3, 2, 80, 3},
                                            {6, 5, 1, 112, 3},
                                            {6, 5, 2, 192, 4},
                                            {6, 3, 1, 320, 1}}};

// B0, 1.4 times as wide and 1.8 times as deep.
constexpr Stages efficientnet_b4_stages = {{{1, 3, 1, 24, 2},
                                            {6, 3, 2, 32, 4},
                                            {6, 5, 2, 56, 4},
                                            {6, 3, 2, 112, 6},
                                            {6, 5, 1, 160, 6},
                                            {6, 5, 2, 272, 8},
                                            {6, 3, 1, 448, 2}}};

struct Style {
  Activation activation;
  bool squeezes = false;
  bool tensorflow_padding = false;  // a strided convolution gets a Pad node, and no padding itself
};

Signal conv_norm(Builder& builder, const std::string& module, Signal image, Convolution convolution,
                 const Style& style, double gain = 1) {
  Window& window = convolution.window;
  if (style.tensorflow_padding && window.strides[0] > 1) {
    image = zero_pad(builder, module + ".pad", image, same_pads(window, image));
    window.pads = {0, 0, 0, 0};
  }
  return batch_norm(builder, module + ".1", conv(builder, module + ".0", image, convolution), gain);
}

Signal conv_norm_activate(Builder& builder, const std::string& module, const Signal& image,
                          const Convolution& convolution, const Style& style) {
  // Near 1, SiLU passes a larger share of larger values, so any error in scale would compound from
  // layer to layer. Further out it is as even-handed as a ReLU.
  const double gain = style.activation == Activation::silu ? 4 : 1;
  return activate(builder, module + ".2",
                  conv_norm(builder, module, image, convolution, style, gain), style.activation);
}

Signal squeeze_excite(Builder& builder, const std::string& module, const Signal& image,
                      int64_t squeezed) {
  const auto pointwise = [](int64_t channels) {
    return Convolution{.channels = channels, .window = square_window(1), .bias = true, .gain = 0.5};
  };
  Signal gate = global_average_pool(builder, module + ".avgpool", image);
  gate = conv(builder, module + ".fc1", gate, pointwise(squeezed));
  gate = activate(builder, module + ".activation", gate, Activation::silu);
  gate = conv(builder, module + ".fc2", gate, pointwise(image.shape[0]));
  gate = activate(builder, module + ".scale_activation", gate, Activation::sigmoid);
  return builder.node(module, "Mul", {gate.name, image.name},
                      {.shape = image.shape, .power = image.power * gate.power});
}

Signal inverted_residual(Builder& builder, const std::string& module, const Signal& input,
                         const Stage& stage, int64_t stride, const Style& style) {
  int index = 0;
  const auto next_module = [&] {
    return fmt::format("{}.{}.{}", module, style.squeezes ? "block" : "conv", index++);
  };
  const int64_t wide = input.shape[0] * stage.expansion;
  const bool has_shortcut = stride == 1 && input.shape[0] == stage.channels;

  Signal image = input;
  if (stage.expansion > 1) {
    image = conv_norm_activate(builder, next_module(), image, {wide, square_window(1)}, style);
  }
  image = conv_norm_activate(builder, next_module(), image,
                             {wide, square_window(stage.kernel, stride), wide}, style);
  if (style.squeezes) image = squeeze_excite(builder, next_module(), image, input.shape[0] / 4);
  image = conv_norm(builder, next_module(), image, {stage.channels, square_window(1)}, style,
                    has_shortcut ? branch_gain : 1);
  return has_shortcut ? add(builder, module, input, image) : image;
}

int64_t blocks_of(const Stage& stage, const Arguments& arguments) {
  if (arguments.text("repeats") == "all") return stage.depth;
  return std::min<int64_t>(stage.depth, arguments.integer("repeats"));
}

void build_efficientnet(Builder& builder, const Arguments& arguments, const Stages& stages) {
  const Style style{
      .activation = Activation::silu,
      .squeezes = true,
      .tensorflow_padding = arguments.choice("padding", {"pytorch", "tensorflow"}) == 1};
  Signal image = conv_norm_activate(builder, "features.0", image_input(builder, arguments),
                                    {2 * stages.front().channels, square_window(3, 2)}, style);
  for (size_t index = 0; index < stages.size(); ++index) {
    const Stage& stage = stages[index];
    for (int block = 0; block < blocks_of(stage, arguments); ++block) {
      image = inverted_residual(builder, fmt::format("features.{}.{}", index + 1, block), image,
                                stage, block == 0 ? stage.stride : 1, style);
    }
  }
  image = conv_norm_activate(builder, "features.8", image, {4 * image.shape[0], square_window(1)},
                             style);
  pooled_classifier(builder, "classifier.1", image, arguments);
}

}  // namespace

void build_mobilenet_v2(Builder& builder, const Arguments& arguments) {
  const Style style{.activation = Activation::relu6};
  int index = 0;
  const auto next_module = [&] { return fmt::format("features.{}", index++); };
  Signal image = conv_norm_activate(builder, next_module(), image_input(builder, arguments),
                                    {32, square_window(3, 2)}, style);
  for (const Stage& stage : mobilenet_stages) {
    for (int block = 0; block < stage.depth; ++block) {
      image = inverted_residual(builder, next_module(), image, stage, block == 0 ? stage.stride : 1,
                                style);
    }
  }
  image = conv_norm_activate(builder, next_module(), image, {1280, square_window(1)}, style);
  pooled_classifier(builder, "classifier.1", image, arguments);
}

void build_efficientnet_b0(Builder& builder, const Arguments& arguments) {
  build_efficientnet(builder, arguments, efficientnet_b0_stages);
}

void build_efficientnet_b4(Builder& builder, const Arguments& arguments) {
  build_efficientnet(builder, arguments, efficientnet_b4_stages);
}

}  // namespace perfdiff::model::zoo
