#pragma once

#include <filesystem>
#include <optional>

namespace perfdiff::compiler {

// How the range of each activation is found when a float model is quantized.
struct Calibration {
  enum class Method {
    min_max,
    kl_divergence,
    global_scale,  // every activation is taken to lie within +-`global_scale`
  };

  Method method = Method::min_max;
  float global_scale = 8;
  std::optional<std::filesystem::path> data;  // a .npy file of samples; seeded data if unset
};

}  // namespace perfdiff::compiler
