#include "compiler_core/kernels/implementation.h"

#include <array>

namespace perfdiff::compiler {

std::span<const Implementation* const> all_implementations() {
  static constexpr std::array all = {
      &direct_convolution, &depthwise_convolution, &gemm,    &pooling,   &reduction, &softmax,
      &layer_norm,         &elementwise,           &copying, &gathering, &padding,   &resizing};
  return all;
}

}  // namespace perfdiff::compiler
