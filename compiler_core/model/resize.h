#pragma once

#include <cstdint>
#include <vector>

#include "compiler_core/model/graph.h"

namespace perfdiff::model {

// Resizing is separable: along one axis, output position p is the sum over t < count of
// weights[p * count + t] times the input at indexes[p * count + t]. Indexes are in range.
struct ResizeTaps {
  int64_t count = 1;  // 1 for nearest, whose weights are all 1
  std::vector<int64_t> indexes;
  std::vector<float> weights;
};

// Empty `indexes` mean that the axis passes through unchanged. The node's attributes are ONNX's
// mode, coordinate_transformation_mode, nearest_mode, cubic_coeff_a, exclude_outside and antialias,
// and scales, with one for every axis.
ResizeTaps resize_taps(const Node& node, size_t axis, int64_t input_size, int64_t output_size);

}  // namespace perfdiff::model
