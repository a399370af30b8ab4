// ResNet, VGG and YOLO: the networks of dense convolutions. The first two have torchvision's names.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler_core/model/zoo/images.h"
#include "compiler_core/model/zoo/models.h"

namespace perfdiff::model::zoo {
namespace {

std::vector<Convolution> basic_branch(int64_t width, int64_t stride) {
  return {{width, square_window(3, stride)}, {width, square_window(3)}};
}

std::vector<Convolution> bottleneck_branch(int64_t width, int64_t stride) {
  return {
      {width, square_window(1)}, {width, square_window(3, stride)}, {4 * width, square_window(1)}};
}

Signal residual_block(Builder& builder, const std::string& module, const Signal& input,
                      const std::vector<Convolution>& convolutions, int64_t stride) {
  Signal branch = input;
  for (size_t number = 1; number <= convolutions.size(); ++number) {
    const bool last = number == convolutions.size();
    branch =
        conv(builder, fmt::format("{}.conv{}", module, number), branch, convolutions[number - 1]);
    branch =
        batch_norm(builder, fmt::format("{}.bn{}", module, number), branch, last ? branch_gain : 1);
    if (!last) branch = activate(builder, module + ".relu", branch, Activation::relu);
  }

  const bool projects = stride != 1 || branch.shape != input.shape;
  Signal shortcut = input;
  if (projects) {
    shortcut =
        conv(builder, module + ".downsample.0", input, {branch.shape[0], square_window(1, stride)});
    shortcut = batch_norm(builder, module + ".downsample.1", shortcut);
  }
  Signal output =
      activate(builder, module + ".relu", add(builder, module, branch, shortcut), Activation::relu);
  // The block's input is never negative, so the ReLU takes none of its power.
  if (!projects) output.power += input.power / 2;
  return output;
}

void build_resnet(Builder& builder, const Arguments& arguments, const std::array<int, 4>& depths,
                  std::vector<Convolution> (*branch)(int64_t width, int64_t stride)) {
  Signal image = conv(builder, "conv1", image_input(builder, arguments), {64, square_window(7, 2)});
  image = activate(builder, "relu", batch_norm(builder, "bn1", image), Activation::relu);
  image = max_pool(builder, "maxpool", image, square_window(3, 2));
  for (size_t stage = 0; stage < depths.size(); ++stage) {
    for (int block = 0; block < depths[stage]; ++block) {
      const int64_t stride = stage > 0 && block == 0 ? 2 : 1;
      image = residual_block(builder, fmt::format("layer{}.{}", stage + 1, block), image,
                             branch(64 << stage, stride), stride);
    }
  }
  pooled_classifier(builder, "fc", image, arguments);
}

Signal darknet_conv(Builder& builder, const std::string& module, const Signal& input,
                    int64_t channels, const Window& window, double gain = 1) {
  const Signal raw = conv(builder, module + ".conv", input, {channels, window});
  return activate(builder, module + ".act", batch_norm(builder, module + ".bn", raw, gain),
                  Activation::leaky_relu);
}

// Returns each stage's output.
std::vector<Signal> darknet53(Builder& builder, const Signal& input) {
  Signal image = darknet_conv(builder, "backbone.stem", input, 32, square_window(3));
  std::vector<Signal> stages;
  for (const int depth : {1, 2, 8, 8, 4}) {
    const std::string stage = fmt::format("backbone.stage{}", stages.size() + 1);
    const int64_t channels = 2 * image.shape[0];
    image = darknet_conv(builder, stage + ".down", image, channels, square_window(3, 2));
    for (int block = 0; block < depth; ++block) {
      const std::string module = fmt::format("{}.{}", stage, block);
      Signal branch =
          darknet_conv(builder, module + ".reduce", image, channels / 2, square_window(1));
      branch = darknet_conv(builder, module + ".expand", branch, channels, square_window(3),
                            branch_gain);
      // Both are mostly positive, so they add up to more than independent values would.
      const double overlap = std::sqrt(image.power * branch.power) * 0.9;
      image = add(builder, module, image, branch);
      image.power += overlap;
    }
    stages.push_back(image);
  }
  return stages;
}

// Brings a coarser scale's features up to the size of `lateral`, and joins the two.
Signal yolo_route(Builder& builder, const std::string& module, const Signal& coarse,
                  const Signal& lateral) {
  const int64_t channels = coarse.shape[0] / 2;
  const Signal reduced =
      darknet_conv(builder, module + ".reduce", coarse, channels, square_window(1));
  const Signal enlarged =
      builder.node(module + ".upsample", "Resize",
                   {reduced.name, "", builder.floats(module + ".upsample", {4}, {1, 1, 2, 2})},
                   {.shape = {channels, lateral.shape[1], lateral.shape[2]}},
                   {{"mode", "nearest"},
                    {"coordinate_transformation_mode", "asymmetric"},
                    {"nearest_mode", "floor"}});
  Signal joined = lateral;
  joined.shape[0] += channels;
  joined.power = (reduced.power * channels + lateral.power * lateral.shape[0]) / joined.shape[0];
  return builder.node(module, "Concat", {enlarged.name, lateral.name}, joined,
                      {{"axis", int64_t{1}}});
}

}  // namespace

void build_resnet18(Builder& builder, const Arguments& arguments) {
  build_resnet(builder, arguments, {2, 2, 2, 2}, basic_branch);
}

void build_resnet50(Builder& builder, const Arguments& arguments) {
  build_resnet(builder, arguments, {3, 4, 6, 3}, bottleneck_branch);
}

void build_vgg16(Builder& builder, const Arguments& arguments) {
  Signal image = image_input(builder, arguments);
  if (std::min(image.shape[1], image.shape[2]) < 32) arguments.reject("size", "Use 32 or more");

  int index = 0;
  const auto next_module = [&] { return fmt::format("features.{}", index++); };
  for (const auto& [channels, depth] : {std::pair{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
    for (int layer = 0; layer < depth; ++layer) {
      image = conv(builder, next_module(), image,
                   {.channels = channels, .window = square_window(3), .bias = true});
      image = activate(builder, next_module(), image, Activation::relu);
    }
    image = max_pool(builder, next_module(), image, square_window(2, 2));
  }

  Signal features = linear(builder, "classifier.0", flatten(builder, image), 4096);
  features = activate(builder, "classifier.1", features, Activation::relu);
  features = linear(builder, "classifier.3", features, 4096);
  features = activate(builder, "classifier.4", features, Activation::relu);
  builder.output("output", linear(builder, "classifier.6", features, arguments.integer("classes")));
}

void build_yolov3(Builder& builder, const Arguments& arguments) {
  const Signal input = image_input(builder, arguments);
  if (input.shape[1] % 32 != 0 || input.shape[2] % 32 != 0) {
    arguments.reject("size", "Use a multiple of 32, such as 320, 416 or 608");
  }
  // Three anchors a cell, each with a box, an objectness and the class scores.
  const int64_t predictions = 3 * (5 + arguments.integer("classes"));
  const std::vector<Signal> stages = darknet53(builder, input);

  Signal neck;
  for (int scale = 0; scale < 3; ++scale) {
    const std::string head = fmt::format("head{}", scale + 1);
    const Signal& lateral = stages[stages.size() - 1 - scale];
    const int64_t wide = lateral.shape[0];
    neck = scale == 0 ? lateral : yolo_route(builder, head + ".route", neck, lateral);
    for (int layer = 0; layer < 5; ++layer) {
      const bool widens = layer % 2 == 1;
      neck = darknet_conv(builder, fmt::format("{}.neck.{}", head, layer), neck,
                          widens ? wide : wide / 2, square_window(widens ? 3 : 1));
    }
    const Signal widened = darknet_conv(builder, head + ".expand", neck, wide, square_window(3));
    builder.output(fmt::format("stride{}", 32 >> scale),
                   conv(builder, head + ".predict", widened,
                        {.channels = predictions, .window = square_window(1), .bias = true}));
  }
}

}  // namespace perfdiff::model::zoo
