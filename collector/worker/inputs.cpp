#include "collector/worker/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "collector/config/model_keys.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/seeded.h"

namespace perfdiff::worker {
namespace {

using model::GivenInputs;

const model::Value& input_named(const model::Graph& graph, const std::string& name) {
  std::vector<std::string> names(graph.inputs.size());
  std::ranges::transform(graph.inputs, names.begin(),
                         [&](model::ValueId input) { return graph.values[input].name; });
  return graph.values[graph.inputs[model::place_of_input(name, names)]];
}

// The leading size of the files that do not fit, if that is all that is wrong and they agree on it.
std::optional<int64_t> batch_in(const GivenInputs& given, const model::Graph& graph) {
  std::set<int64_t> batches;
  for (const auto& [name, tensor] : given) {
    const model::Shape& wanted = input_named(graph, name).shape;
    if (tensor.shape() == wanted) continue;
    if (!model::agree_after_first_axis(tensor.shape(), wanted)) return std::nullopt;
    batches.insert(tensor.shape().front());
  }
  if (batches.size() != 1 || *batches.begin() < 1) return std::nullopt;
  return *batches.begin();
}

model::LoadedModel load_for(const GivenInputs& given, const Config& config) {
  const std::string& location = config.keys.at("model");
  model::DimensionBindings bindings = bindings_of(config);
  const model::WeightBinding weights = weight_binding_of(config);
  model::LoadedModel loaded = model::load_model(location, bindings, weights);
  if (bindings.batch) return loaded;
  bindings.batch = batch_in(given, loaded.graph);
  if (!bindings.batch) return loaded;
  const bool is_dynamic = loaded.has_dynamic_batch;
  const int64_t own_batch = std::exchange(loaded, {}).batch;
  try {
    return model::load_model(location, bindings, weights);
  } catch (const InputError& error) {
    if (is_dynamic) {
      throw InputError(
          fmt::format("the input files hold a batch of {}. {}", *bindings.batch, error.what()));
    }
    // Its message would be about a `batch` key that the user never wrote.
    throw InputError(
        fmt::format("the input files hold a batch of {}, and the model is fixed at {}. Save them "
                    "with that batch, or export the model with a dynamic one.",
                    *bindings.batch, own_batch));
  }
}

}  // namespace

ModelWithInputs load_model_with_inputs(const Config& config) {
  GivenInputs given = given_inputs_of(config);
  ModelWithInputs result{.model = load_for(given, config)};
  const model::Graph& graph = result.model.graph;
  for (auto& [name, tensor] : given) {
    const model::Value& input = input_named(graph, name);
    tensor = model::fitted_input(tensor, name, input.dtype, input.shape);
  }
  for (const model::ValueId id : graph.inputs) {
    const model::Value& input = graph.values[id];
    const uint64_t seed = result.inputs.size();
    result.inputs.push_back(given.contains(input.name)
                                ? given.at(input.name)
                                : model::seeded_tensor(input.dtype, input.shape, seed));
  }
  return result;
}

}  // namespace perfdiff::worker
