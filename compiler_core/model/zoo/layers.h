#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler_core/model/zoo/builder.h"

// The layers that the zoo's models are made of. Images are channels, height, width.
namespace perfdiff::model::zoo {

enum class Activation { none, relu, relu6, leaky_relu, sigmoid, silu, gelu };

// Height then width; `pads` are top, left, bottom, right.
struct Window {
  std::vector<int64_t> kernel;
  std::vector<int64_t> strides = {1, 1};
  std::vector<int64_t> dilations = {1, 1};
  std::vector<int64_t> pads = {0, 0, 0, 0};

  int64_t extent(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
};

// Half of the window's reach on every side, as PyTorch models pad.
std::vector<int64_t> half_pads(const Window& window);
// TensorFlow's "same": what gives size / stride outputs, rounded up, with any odd one at the end.
std::vector<int64_t> same_pads(const Window& window, const Signal& image);
Window square_window(int64_t kernel, int64_t stride = 1);  // with half_pads

struct Convolution {
  int64_t channels = 0;
  Window window;
  int64_t groups = 1;
  bool bias = false;
  double gain = 1;  // the typical size of the result
};

Signal conv(Builder& builder, const std::string& module, const Signal& image,
            const Convolution& convolution);
Signal batch_norm(Builder& builder, const std::string& module, const Signal& image,
                  double gain = 1);
Signal zero_pad(Builder& builder, const std::string& module, const Signal& image,
                const std::vector<int64_t>& pads);
Signal max_pool(Builder& builder, const std::string& module, const Signal& image,
                const Window& window);
Signal average_pool(Builder& builder, const std::string& module, const Signal& image,
                    const Window& window);
Signal global_average_pool(Builder& builder, const std::string& module, const Signal& image);
Signal flatten(Builder& builder, const Signal& signal);

// Over the last axis: a Gemm on one vector a sample, and otherwise a MatMul and an Add.
Signal linear(Builder& builder, const std::string& module, const Signal& signal, int64_t features,
              bool bias = true);
Signal layer_norm(Builder& builder, const std::string& module, const Signal& signal, float epsilon);
Signal softmax(Builder& builder, const std::string& module, const Signal& signal);

Signal activate(Builder& builder, const std::string& module, const Signal& signal,
                Activation activation);
Signal add(Builder& builder, const std::string& module, const Signal& left, const Signal& right);

// The gain of a residual branch. Under 1, as training leaves it, so that depth adds little.
constexpr double branch_gain = 0.4;

}  // namespace perfdiff::model::zoo
