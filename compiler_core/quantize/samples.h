#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "compiler_core/model/graph.h"

namespace perfdiff::compiler {

// The data that a graph is calibrated on. A sample is one index of an input's leading axis.
class CalibrationSamples {
 public:
  // The file feeds the first input that it fits, and the others get seeded data. Throws InputError.
  CalibrationSamples(const model::Graph& graph, const std::optional<std::filesystem::path>& file);

  // Samples repeat to fill a batch. Counting each batch `weight` times makes up for that, so that
  // every sample counts alike at any batch size.
  void for_each_batch(const std::function<void(const std::vector<model::Tensor>& inputs,
                                               double weight)>& visit) const;

 private:
  std::vector<model::Tensor> batch(const std::function<int64_t(int64_t row)>& sample_at) const;

  std::vector<model::Value> inputs_;
  std::vector<model::Tensor> pools_;  // for each input, its samples along the first axis
  size_t leader_ = 0;                 // the input whose samples are counted
};

}  // namespace perfdiff::compiler
