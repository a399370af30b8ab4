// Models of one op, for timing it alone.

#include <fmt/format.h>

#include "compiler_core/model/zoo/images.h"
#include "compiler_core/model/zoo/models.h"

namespace perfdiff::model::zoo {
namespace {

std::vector<int64_t> pads_from(const Arguments& arguments, const Window& window,
                               const Signal& image) {
  const std::string& text = arguments.text("pad");
  if (text == "half") return half_pads(window);
  if (text == "same") return same_pads(window, image);
  if (!text.empty() && (text.front() < 'a' || text.front() > 'z')) {
    std::vector<int64_t> pads = arguments.integers("pad", 0);
    if (pads.size() <= 2) return {pads.front(), pads.back(), pads.front(), pads.back()};
    if (pads.size() == 4) return pads;
  }
  arguments.reject("pad", "Use half, same, one number, HEIGHTxWIDTH or TOPxLEFTxBOTTOMxRIGHT");
}

Window window_from(const Arguments& arguments, const Signal& image,
                   const std::vector<int64_t>& dilations) {
  Window window{arguments.pair("kernel"), arguments.pair("stride"), dilations};
  window.pads = pads_from(arguments, window, image);
  return window;
}

void activated_output(Builder& builder, const Arguments& arguments, const Signal& signal) {
  const auto activation = static_cast<Activation>(arguments.choice(
      "activation", {"none", "relu", "relu6", "leaky_relu", "sigmoid", "silu", "gelu"}));
  builder.output("output", activate(builder, "activation", signal, activation));
}

void build_convolution(Builder& builder, const Arguments& arguments, int64_t in, int64_t out,
                       int64_t groups) {
  builder.scale_weights(arguments.factor("weight_scale"));
  const Signal image = image_input(builder, arguments, in);
  const Window window = window_from(arguments, image, arguments.pair("dilation"));
  activated_output(builder, arguments,
                   conv(builder, "conv", image, {out, window, groups, arguments.flag("bias")}));
}

Signal rows_input(Builder& builder, const Arguments& arguments, const std::string& width) {
  return builder.input("input", {arguments.integer("rows"), arguments.integer(width)});
}

}  // namespace

void build_conv2d(Builder& builder, const Arguments& arguments) {
  const int64_t in = arguments.integer("in");
  const int64_t out = arguments.integer("out");
  const int64_t groups = arguments.integer("groups");
  if (in % groups != 0 || out % groups != 0) {
    arguments.reject("groups",
                     fmt::format("Use a number that divides both in={} and out={}", in, out));
  }
  build_convolution(builder, arguments, in, out, groups);
}

void build_depthwise(Builder& builder, const Arguments& arguments) {
  const int64_t channels = arguments.integer("channels");
  build_convolution(builder, arguments, channels, channels * arguments.integer("multiplier"),
                    channels);
}

void build_dense(Builder& builder, const Arguments& arguments) {
  builder.scale_weights(arguments.factor("weight_scale"));
  const Signal features = builder.input("input", {arguments.integer("in")});
  activated_output(
      builder, arguments,
      linear(builder, "dense", features, arguments.integer("out"), arguments.flag("bias")));
}

void build_matmul(Builder& builder, const Arguments& arguments) {
  builder.scale_weights(arguments.factor("weight_scale"));
  const Signal rows = rows_input(builder, arguments, "in");
  activated_output(
      builder, arguments,
      linear(builder, "matmul", rows, arguments.integer("out"), arguments.flag("bias")));
}

void build_pool(Builder& builder, const Arguments& arguments) {
  const Signal image = image_input(builder, arguments, arguments.integer("channels"));
  const Window window = window_from(arguments, image, {1, 1});
  for (size_t side = 0; side < window.pads.size(); ++side) {
    if (window.pads[side] >= window.kernel[side % 2]) {
      arguments.reject("pad", "Use less padding than the kernel's size");
    }
  }
  const auto pool = arguments.choice("kind", {"max", "average"}) == 0 ? max_pool : average_pool;
  builder.output("output", pool(builder, "pool", image, window));
}

void build_softmax(Builder& builder, const Arguments& arguments) {
  builder.output("output", softmax(builder, "softmax", rows_input(builder, arguments, "columns")));
}

void build_layer_norm(Builder& builder, const Arguments& arguments) {
  const Signal rows = rows_input(builder, arguments, "columns");
  builder.output("output", layer_norm(builder, "norm", rows, 1e-5F));
}

}  // namespace perfdiff::model::zoo
