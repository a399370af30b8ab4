#include "compiler_core/model/resize.h"

#include <cmath>

namespace perfdiff::model {
namespace {

struct ResizedAxis {
  int64_t input_size;
  int64_t output_size;
  float scale;

  int64_t clamped(int64_t index) const { return std::clamp<int64_t>(index, 0, input_size - 1); }
};

// Where an output position lies in the input. This is single precision, as in ONNX Runtime, so that
// positions halfway between two elements round the same way.
float input_coordinate(const std::string& mode, const ResizedAxis& axis, int64_t position) {
  const auto at = static_cast<float>(position);
  const auto input_size = static_cast<float>(axis.input_size);
  const auto output_size = static_cast<float>(axis.output_size);
  const float centre = (at + 0.5F) / axis.scale;
  if (mode == "asymmetric") return at / axis.scale;
  if (mode == "tf_half_pixel_for_nn") return centre;
  if (mode == "half_pixel") return centre - 0.5F;
  if (mode == "half_pixel_symmetric") {
    return input_size / 2 * (1 - output_size / (axis.scale * input_size)) + centre - 0.5F;
  }
  if (axis.output_size == 1) return 0;
  if (mode == "pytorch_half_pixel") return centre - 0.5F;
  if (mode == "align_corners") return at * (input_size - 1) / (output_size - 1);
  throw std::logic_error("unknown coordinate mode " + mode);
}

int64_t nearest_index(const std::string& mode, float coordinate) {
  if (mode == "floor") return std::llround(std::floor(coordinate));
  if (mode == "ceil") return std::llround(std::ceil(coordinate));
  if (mode == "round_prefer_ceil") return std::llround(std::floor(coordinate + 0.5));
  return std::llround(std::ceil(coordinate - 0.5));
}

double linear_weight(double distance) { return std::max(0.0, 1 - distance); }

// Keys' cubic convolution kernel.
double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

void add_interpolating_taps(const Node& node, const ResizedAxis& axis, float coordinate,
                            ResizeTaps& taps) {
  const bool is_cubic = node.text("mode") == "cubic";
  // Antialiasing widens the kernel by as much as the axis shrinks.
  const double squeeze = node.integer("antialias") != 0 ? std::min(axis.scale, 1.0F) : 1;
  const int64_t reach = std::llround(std::ceil((is_cubic ? 2 : 1) / squeeze));
  const int64_t first = std::llround(std::floor(coordinate)) - reach + 1;
  taps.count = 2 * reach;

  std::vector<double> weights;
  double total = 0;
  for (int64_t index = first; index < first + taps.count; ++index) {
    const double distance = std::abs(static_cast<double>(index) - coordinate) * squeeze;
    const double weight =
        is_cubic ? cubic_weight(distance, node.real("cubic_coeff_a")) : linear_weight(distance);
    const bool is_excluded = node.integer("exclude_outside") != 0 && axis.clamped(index) != index;
    total += weights.emplace_back(is_excluded ? 0 : weight);
    taps.indexes.push_back(axis.clamped(index));
  }
  for (const double weight : weights) taps.weights.push_back(static_cast<float>(weight / total));
}

}  // namespace

ResizeTaps resize_taps(const Node& node, size_t axis, int64_t input_size, int64_t output_size) {
  const ResizedAxis resized{input_size, output_size,
                            std::get<std::vector<float>>(node.attributes.at("scales")).at(axis)};
  ResizeTaps taps;
  if (input_size == output_size && resized.scale == 1) return taps;
  for (int64_t position = 0; position < output_size; ++position) {
    const float coordinate =
        input_coordinate(node.text("coordinate_transformation_mode"), resized, position);
    if (node.text("mode") == "nearest") {
      taps.indexes.push_back(resized.clamped(nearest_index(node.text("nearest_mode"), coordinate)));
      taps.weights.push_back(1);
    } else {
      add_interpolating_taps(node, resized, coordinate, taps);
    }
  }
  return taps;
}

}  // namespace perfdiff::model
