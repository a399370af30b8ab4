#pragma once

#include <optional>
#include <string>

#include "collector/profile/profile.h"

// Does B still compute what A does?
namespace perfdiff {

// From the sampled values of the first sample's outputs.
struct OutputDistance {
  // |B - A| / |A| for the output where that is greatest. It is infinite where the sides disagree on
  // which values are finite, or where only A's are all zero.
  double relative_l2 = 0;
  std::string output;  // that output's name in B
  // False for two files with the same layers, such as a model and its quantized form. Their weights
  // may differ too, so the distance is not the build's doing alone.
  bool same_model = true;
};

// Absent unless both sides ran the same model, or the same layers, on the same inputs.
std::optional<OutputDistance> output_distance(const Profile& a, const Profile& b);

}  // namespace perfdiff
