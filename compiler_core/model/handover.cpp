#include "compiler_core/model/handover.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "compiler_core/model/limits.h"
#include "compiler_core/model/onnx/check.h"
#include "compiler_core/model/onnx/dimensions.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/parse.h"
#include "compiler_core/model/onnx/proto.h"
#include "compiler_core/model/onnx/rewrite.h"
#include "compiler_core/model/onnx/shapes.h"
#include "compiler_core/model/seeded.h"
#include "compiler_core/model/zoo/zoo.h"

namespace perfdiff::model {
namespace {

DType carrier_of(const onnx::ValueInfoProto& input) {
  using Type = onnx::TensorProto;
  switch (input.type().tensor_type().elem_type()) {
    case Type::FLOAT16:
    case Type::FLOAT: return DType::f32;
    case Type::DOUBLE: return DType::f64;
    case Type::BOOL: return DType::boolean;
    case Type::INT8: return DType::i8;
    case Type::UINT8: return DType::u8;
    case Type::INT32: return DType::i32;
    case Type::INT16:
    case Type::UINT16:
    case Type::UINT32:
    case Type::UINT64:
    case Type::INT64: return DType::i64;
    default:
      importer::fail("it is not a tensor of one of NumPy's number types",
                     "run this model from a script of your own, with `runtime = command`");
  }
}

importer::FileInput fed_input(const onnx::ValueInfoProto& proto, const GivenInputs& given) {
  importer::FileInput input{.name = proto.name(), .dtype = carrier_of(proto)};
  if (proto.type().tensor_type().has_shape() || !given.contains(input.name)) {
    input.dimensions = importer::dimensions_of(proto);
    return input;
  }
  for (const int64_t size : given.at(input.name).shape()) input.dimensions.push_back({size});
  return input;
}

std::vector<importer::FileInput> fed_inputs(const onnx::GraphProto& graph,
                                            const GivenInputs& given) {
  std::set<std::string> stored;
  for (const onnx::TensorProto& tensor : graph.initializer()) stored.insert(tensor.name());
  std::vector<importer::FileInput> inputs;
  for (const onnx::ValueInfoProto& proto : graph.input()) {
    if (stored.contains(proto.name())) continue;
    inputs.push_back(importer::within(fmt::format("input '{}'", importer::printable(proto.name())),
                                      [&] { return fed_input(proto, given); }));
  }
  return inputs;
}

// A file's sizes stand in for the keys that the config leaves out.
void bind_to_files(const std::vector<importer::FileInput>& inputs, const GivenInputs& given,
                   DimensionBindings& bindings) {
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), &importer::FileInput::name);
  for (const auto& [name, tensor] : given) {
    const auto& dimensions = inputs[place_of_input(name, names)].dimensions;
    if (dimensions.size() != tensor.shape().size()) continue;
    for (size_t axis = 0; axis < dimensions.size(); ++axis) {
      if (dimensions[axis].size || tensor.shape()[axis] < 1) continue;
      const std::string& symbol = dimensions[axis].symbol;
      if (!importer::is_batch_symbol(symbol, inputs)) {
        bindings.named.try_emplace(symbol, tensor.shape()[axis]);
      } else if (!bindings.batch && !bindings.named.contains(symbol)) {
        bindings.batch = tensor.shape()[axis];
      }
    }
  }
}

Shape stated_output_shape(const onnx::GraphProto& graph) {
  if (graph.output().empty()) return {};
  const auto& axes = graph.output(0).type().tensor_type().shape().dim();
  Shape shape(axes.size());
  std::ranges::transform(axes, shape.begin(), [](const auto& axis) { return axis.dim_value(); });
  return shape;
}

bool has_external_data(const onnx::GraphProto& graph) {
  return std::ranges::any_of(graph.initializer(), [](const onnx::TensorProto& tensor) {
    return tensor.data_location() == onnx::TensorProto::EXTERNAL;
  });
}

void check_input_sizes(const std::vector<importer::FileInput>& inputs,
                       const std::vector<Shape>& shapes) {
  int64_t bytes = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    importer::within(fmt::format("input '{}'", importer::printable(inputs[i].name)),
                     [&] { importer::check_tensor_size(inputs[i].dtype, shapes[i]); });
    bytes += element_count(shapes[i]) * size_of(inputs[i].dtype);
  }
  limits::check_workspace(bytes);
}

Handover handover_of(onnx::ModelProto model, bool has_file, HandoverOptions options) {
  const std::vector<importer::FileInput> inputs = fed_inputs(model.graph(), options.given);
  bind_to_files(inputs, options.given, options.bindings);
  const importer::BoundInputs bound = importer::bind_inputs(inputs, options.bindings);
  check_input_sizes(inputs, bound.shapes);
  Handover handover;
  handover.batch = bound.batch ? *bound.batch
                               : importer::fixed_batch(inputs.empty() ? Shape() : bound.shapes[0],
                                                       stated_output_shape(model.graph()),
                                                       options.bindings.batch);
  handover.inputs.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& [name, dtype, dimensions] = inputs[i];
    const auto given = options.given.find(name);
    handover.inputs.emplace_back(name,
                                 given == options.given.end()
                                     ? seeded_tensor(dtype, bound.shapes[i], i)
                                     : fitted_input(given->second, name, dtype, bound.shapes[i]));
  }
  const bool is_widened = options.in_floats && widen_to_floats(model);
  const bool is_rebound = rebind_weights(model, options.weights);
  if (!has_file || is_widened || is_rebound ||
      (options.is_for_another_host && !has_external_data(model.graph()))) {
    handover.bytes = model.SerializeAsString();
  }
  return handover;
}

}  // namespace

Handover hand_over(const std::string& location, HandoverOptions options) {
  return importer::within_model(location, [&] {
    if (location.starts_with(zoo_prefix)) {
      return handover_of(std::move(*build_zoo_model(location)), false, std::move(options));
    }
    onnx::ModelProto model = importer::parse_model_file(location);
    using enum importer::NeededWeights;
    importer::check_model(model, location, options.is_for_another_host ? in_file : all);
    return handover_of(std::move(model), true, std::move(options));
  });
}

}  // namespace perfdiff::model
