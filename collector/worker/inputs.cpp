#include "collector/worker/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/npy.h"
#include "compiler_core/model/seeded.h"

namespace perfdiff::worker {
namespace {

using model::Tensor;
using GivenInputs = std::map<std::string, Tensor>;

model::DimensionBindings bindings_of(const Config& config) {
  model::DimensionBindings bindings;
  if (const auto batch = value_of(config, "batch")) bindings.batch = std::stoll(*batch);
  for (const auto& [name, size] : values_under(config, "dim.")) {
    bindings.named[name] = std::stoll(size);
  }
  return bindings;
}

model::WeightBinding weight_binding_of(const Config& config) {
  using enum model::WeightBinding;
  const std::map<std::string, model::WeightBinding> bindings = {
      {"model", as_in_model}, {"bound", bound}, {"inputs", inputs}};
  return bindings.at(config.keys.at("weights"));
}

const model::Value& input_named(const model::Graph& graph, const std::string& name) {
  std::vector<std::string> keys;
  for (const model::ValueId input : graph.inputs) {
    if (graph.values[input].name == name) return graph.values[input];
    keys.push_back(fmt::format("`input.{}`", graph.values[input].name));
  }
  throw InputError(fmt::format("`input.{}`: the model has no input of that name. {}.", name,
                               keys.empty() ? "It has none, so remove the key"
                                            : fmt::format("Use {}", fmt::join(keys, " or "))));
}

bool agree_after_first_axis(const model::Shape& given, const model::Shape& wanted) {
  return !given.empty() && !wanted.empty() &&
         std::equal(given.begin() + 1, given.end(), wanted.begin() + 1, wanted.end());
}

// The leading size of the files that do not fit, if that is all that is wrong and they agree on it.
std::optional<int64_t> batch_in(const GivenInputs& given, const model::Graph& graph) {
  std::set<int64_t> batches;
  for (const auto& [name, tensor] : given) {
    const model::Shape& wanted = input_named(graph, name).shape;
    if (tensor.shape() == wanted) continue;
    if (!agree_after_first_axis(tensor.shape(), wanted)) return std::nullopt;
    batches.insert(tensor.shape().front());
  }
  if (batches.size() != 1 || *batches.begin() < 1) return std::nullopt;
  return *batches.begin();
}

std::string fix_for_shape(const model::Shape& given, const model::Shape& wanted) {
  if (agree_after_first_axis(given, wanted)) {
    return "Give every input file the same batch, and set `batch` to it or leave it out";
  }
  if (!wanted.empty() && std::equal(given.begin(), given.end(), wanted.begin() + 1, wanted.end())) {
    return "Save it with a leading batch axis";
  }
  if (std::ranges::is_permutation(given, wanted)) return "Transpose it into that order of axes";
  return "Save it in that shape, or bind the model's symbolic sizes with `batch` and `dim.NAME`";
}

// NumPy makes f64 unless told otherwise, so that is rounded. No other conversion may lose anything.
bool converts_harmlessly(const Tensor& given, const Tensor& result) {
  if (given.dtype() == result.dtype()) return true;
  if (given.dtype() == model::DType::f64 && result.dtype() == model::DType::f32) return true;
  return std::ranges::equal(model::converted(given, model::DType::f64).elements<double>(),
                            model::converted(result, model::DType::f64).elements<double>());
}

Tensor fitted(const Tensor& given, const model::Value& input) {
  if (given.shape() != input.shape) {
    throw InputError(fmt::format("`input.{}`: the file's shape is {}, and the model takes {}. {}.",
                                 input.name, model::shape_text(given.shape()),
                                 model::shape_text(input.shape),
                                 fix_for_shape(given.shape(), input.shape)));
  }
  Tensor result = model::converted(given, input.dtype);
  if (!converts_harmlessly(given, result)) {
    throw InputError(fmt::format(
        "`input.{0}`: the file holds {1} values that the model's {2} cannot. Save it as {2}.",
        input.name, model::name_of(given.dtype()), model::name_of(input.dtype)));
  }
  return result;
}

model::LoadedModel load_for(const GivenInputs& given, const Config& config) {
  const std::string& location = config.keys.at("model");
  model::DimensionBindings bindings = bindings_of(config);
  const model::WeightBinding weights = weight_binding_of(config);
  model::LoadedModel loaded = model::load_model(location, bindings, weights);
  if (bindings.batch) return loaded;
  bindings.batch = batch_in(given, loaded.graph);
  if (!bindings.batch) return loaded;
  const int64_t own_batch = std::exchange(loaded, {}).batch;
  try {
    return model::load_model(location, bindings, weights);
  } catch (const InputError&) {
    // Its message would be about a `batch` key that the user never wrote.
    throw InputError(
        fmt::format("the input files hold a batch of {}, and the model is fixed at {}. Save them "
                    "with that batch, or export the model with a dynamic one.",
                    *bindings.batch, own_batch));
  }
}

}  // namespace

ModelWithInputs load_model_with_inputs(const Config& config) {
  GivenInputs given;
  for (const auto& [name, file] : values_under(config, "input.")) {
    given.emplace(name, model::read_npy(file));
  }
  ModelWithInputs result{.model = load_for(given, config)};
  const model::Graph& graph = result.model.graph;
  for (auto& [name, tensor] : given) tensor = fitted(tensor, input_named(graph, name));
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
