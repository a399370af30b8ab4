#pragma once

#include <functional>
#include <string>
#include <vector>

#include "compiler_core/model/load.h"
#include "tests/support/scratch_folder.h"

namespace onnx {
class GraphProto;
}

namespace perfdiff::testing {

// A model in ONNX's text syntax, from the graph's inputs on:
//   (float[N,3] x) => (float y) <float[1] w = {2}> { y = Mul(x, w) }
// The importer infers the outputs' types, so the ones written here need not be right.
struct TextModel {
  std::string graph;
  int opset = 17;
  model::DimensionBindings bindings;
  std::function<void(onnx::GraphProto&)> edit;  // for what the syntax cannot say
};

std::string serialized(const TextModel& model);

// Both save the model in `folder`, as model.onnx, and load it from there.
model::LoadedModel load(const TextModel& model, const ScratchFolder& folder = {});
std::string load_error(const TextModel& model, const ScratchFolder& folder = {});

// The message of the InputError that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

model::Tensor floats(model::Shape shape, const std::vector<double>& values);

}  // namespace perfdiff::testing
