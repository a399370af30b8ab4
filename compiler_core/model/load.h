#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "compiler_core/model/graph.h"

namespace perfdiff::model {

// The config's `batch` and `dim.NAME` keys.
struct DimensionBindings {
  std::optional<int64_t> batch;  // a symbolic leading dimension is 1 when this is unset
  std::map<std::string, int64_t> named;
};

// Which initializers go to Graph::fed_weights. Only float ones of several elements ever do, and not
// where they decide a shape or are quantization scales.
enum class WeightBinding {
  as_in_model,  // those that the file also lists as inputs
  bound,        // none
  inputs,       // all
};

struct LoadedModel {
  Graph graph;
  int64_t batch = 1;  // samples in one call
  bool has_dynamic_batch = false;
};

// Reads an ONNX file, or builds a "zoo:" model. Infers every shape and folds every node whose
// inputs are constant, shape arithmetic included. Run-time values are never f64.
// Throws InputError.
LoadedModel load_model(const std::string& location, const DimensionBindings& bindings,
                       WeightBinding weights = WeightBinding::as_in_model);

}  // namespace perfdiff::model
