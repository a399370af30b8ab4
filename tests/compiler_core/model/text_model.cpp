#include "tests/compiler_core/model/text_model.h"

#include <fmt/core.h>
#include <onnx/defs/parser.h>

#include "compiler_core/model/error.h"

namespace perfdiff::testing {

std::string serialized(const TextModel& model) {
  const std::string text =
      fmt::format(R"(<ir_version: 11, opset_import: ["" : {}]> test {})", model.opset, model.graph);
  onnx::ModelProto proto;
  const auto status = onnx::OnnxParser::Parse(proto, text.c_str());
  if (!status.IsOK()) throw std::logic_error(status.ErrorMessage());
  if (model.edit) model.edit(*proto.mutable_graph());
  return proto.SerializeAsString();
}

model::LoadedModel load(const TextModel& model, const ScratchFolder& folder) {
  return model::load_model(folder.write("model.onnx", serialized(model)), model.bindings);
}

std::string load_error(const TextModel& model, const ScratchFolder& folder) {
  return error_of([&] { load(model, folder); });
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

model::Tensor floats(model::Shape shape, const std::vector<double>& values) {
  return model::Tensor::of(model::DType::f32, std::move(shape), values);
}

}  // namespace perfdiff::testing
