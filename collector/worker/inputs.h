#pragma once

#include <vector>

#include "collector/config/config.h"
#include "compiler_core/model/load.h"

namespace perfdiff::worker {

struct ModelWithInputs {
  model::LoadedModel model;
  std::vector<model::Tensor> inputs;  // one for each of the graph's, of its type and shape
};

// Inputs come from the config's `input.NAME` files, and are seeded otherwise. When `batch` is not
// set, files that all agree on one set it. Throws InputError.
ModelWithInputs load_model_with_inputs(const Config& config);

}  // namespace perfdiff::worker
