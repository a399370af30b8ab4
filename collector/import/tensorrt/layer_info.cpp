// What trtexec --exportLayerInfo adds to a profile.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "collector/import/flops.h"
#include "collector/import/importer.h"
#include "collector/import/table/json.h"
#include "collector/import/table/operators.h"
#include "collector/import/table/text.h"
#include "collector/import/tensorrt/names.h"
#include "collector/import/vocabulary.h"
#include "collector/profile/limits.h"

namespace perfdiff::importers {
namespace tensorrt {
namespace {

using namespace table;

// Empty if any is -1, which stands for a size that is set at run time.
std::vector<int64_t> sizes_of(const Json& list) {
  std::vector<int64_t> sizes;
  for (const Json& item : items_of(list)) {
    const int64_t size = integer_of(item).value_or(-1);
    if (size < 0) return {};
    sizes.push_back(size);
  }
  check_shape(sizes);
  return sizes;
}

// The format is prose: "Thirty-two wide channel vectorized row major Int8 format", or just "Half".
Operand tensor_of(const Json& tensor) {
  const std::string format =
      lowered(fmt::format("{} {} {}", text_of(tensor["Format/Datatype"]), text_of(tensor["Format"]),
                          text_of(tensor["Datatype"])));
  Operand operand{.shape = sizes_of(tensor["Dimensions"])};
  for (const std::string& word : words_of(format)) {
    if (operand.dtype.empty()) operand.dtype = dtype_named(word);
  }
  if (has(format, "vectorized")) {
    operand.layout = "blocked";
  } else if (has(format, "channel major")) {
    operand.layout = "channels-last";
  } else if (has(format, "row major")) {
    operand.layout = "row-major";
  }
  return operand;
}

std::vector<Operand> tensors_of(const Json& list) {
  const std::vector<Json> tensors = items_of(list);
  std::vector<Operand> operands(tensors.size());
  std::ranges::transform(tensors, operands.begin(), tensor_of);
  return operands;
}

// A convolution that is fused with a pool has "ConvStride" for "Stride", and so on.
Json parameter(const Json& layer, std::string_view name) {
  const Json own = layer[name];
  return own.error() == simdjson::SUCCESS ? own : layer[fmt::format("Conv{}", name)];
}

std::string operator_of_layer(const Json& layer) {
  const std::string type = lowered(text_of(layer["LayerType"]));
  if (has(type, "deconv")) return "ConvTranspose";
  if (has_any(type, "conv|correlation")) return "Conv";
  if (has_any(type, "gemm|matrixmultiply|fullyconnected")) return "MatMul";
  if (has(type, "pool")) return text_of(layer["PoolingType"]) == "MAX" ? "MaxPool" : "AveragePool";
  if (type == "shuffle") {
    const bool keeps_order = std::ranges::is_sorted(sizes_of(layer["FirstTranspose"])) &&
                             std::ranges::is_sorted(sizes_of(layer["SecondTranspose"]));
    return keeps_order ? "Reshape" : "Transpose";
  }
  const std::string named = operator_named(type);
  return named.empty() ? operator_named(text_of(layer["ParameterType"])) : named;
}

// From release 8.6, the metadata lists the model's nodes: "[ONNX Layer: /stem/Conv]...".
std::vector<SourceNode> sources_of(const Json& layer, const Op& op) {
  std::vector<std::string_view> listed;
  for (const std::string_view entry : pieces_of(text_of(layer["Metadata"]), "[]")) {
    if (has(entry, "ONNX Layer:")) listed.push_back(after(entry, "ONNX Layer:"));
  }
  std::vector<SourceNode> sources = nodes_in(fmt::to_string(fmt::join(listed, " + ")));
  if (sources.empty()) sources = op.sources;
  const std::string type = operator_of_layer(layer);
  const OpKind kind = kind_of_operator(type);
  // A Gemm can run as a convolution, and a ReduceMean as a pool.
  const bool is_listed = std::ranges::any_of(sources, [&](const SourceNode& source) {
    const OpKind its_kind = kind_of_operator(source.op_type);
    return its_kind == kind || (is_heavy(its_kind) && is_heavy(kind));
  });
  if (!type.empty() && !is_listed) {
    if (!is_heavy(kind)) sources.clear();
    const std::string_view name = listed.empty() ? before(op.name, " + ") : listed.front();
    sources.insert(sources.begin(), {std::string(name), type});
  }
  const auto is_relu = [](const SourceNode& source) { return source.op_type == "Relu"; };
  if (is_heavy(kind) && text_of(parameter(layer, "Activation")) == "RELU" &&
      std::ranges::none_of(sources, is_relu))
    sources.push_back({op.name, "Relu"});
  return sources;
}

void add_window(Op& op, const Json& layer) {
  const auto set = [&](const char* attribute, const std::vector<int64_t>& values) {
    if (!values.empty()) op.attributes[attribute] = attribute_text(values);
  };
  std::vector<int64_t> pads = sizes_of(parameter(layer, "PrePadding"));
  for (const int64_t pad : sizes_of(parameter(layer, "PostPadding"))) pads.push_back(pad);
  if (!has(text_of(parameter(layer, "PaddingMode")), "SAME")) set("pads", pads);
  set("kernel_shape",
      sizes_of(parameter(layer, op.kind == OpKind::conv ? "Kernel" : "WindowSize")));
  set("strides", sizes_of(parameter(layer, "Stride")));
  set("dilations", sizes_of(parameter(layer, "Dilation")));
  if (const std::optional<double> groups = number_of(parameter(layer, "Groups")))
    op.attributes["group"] = fmt::format("{:.0f}", *groups);
}

// A matrix product that runs as a convolution has two more axes, of size 1.
void drop_unit_axes(Operand& operand) {
  if (operand.shape.size() != 4 || operand.shape[2] != 1 || operand.shape[3] != 1) return;
  operand.reported_shape = operand.shape;
  operand.shape.resize(2);
}

void add_weights(Op& op, const Json& layer) {
  const Json listed = parameter(layer, "Weights");
  const double count = number_of(listed["Count"]).value_or(0);
  if (op.inputs.empty() || op.outputs.empty() || count <= 0 || count > 1e15) return;
  Operand weights{.dtype = std::string(dtype_named(text_of(listed["Type"]))),
                  .constant = true,
                  .is_weights = true,
                  .is_inferred = true};
  const double filters = number_of(parameter(layer, "OutMaps")).value_or(0);
  const std::vector<int64_t> kernel = sizes_of(parameter(layer, "Kernel"));
  if (filters >= 1 && filters <= count && !kernel.empty() && elements_in(kernel) > 0 &&
      op.sources.front().op_type != "ConvTranspose") {
    const auto channels = static_cast<int64_t>(count / filters / elements_in(kernel));
    weights.shape = {static_cast<int64_t>(filters), channels};
    if (op.kind == OpKind::conv) {
      weights.shape.insert(weights.shape.end(), kernel.begin(), kernel.end());
    } else {
      std::ranges::reverse(weights.shape);
      drop_unit_axes(op.inputs.front());
      drop_unit_axes(op.outputs.front());
    }
  }
  op.inputs.insert(op.inputs.begin() + 1, std::move(weights));
  // The output of a convolution that is fused with a pool is the pool's.
  if (!has(op.type, "Pool")) op.flops = flops_of(op);
}

void describe_reformat(Op& op) {
  const bool changes_type = !op.inputs.empty() && !op.outputs.empty() &&
                            op.inputs.front().dtype != op.outputs.front().dtype;
  if (op.sources.empty()) op.kind = changes_type ? OpKind::convert : OpKind::reorder;
}

void describe(Op& op, Choice& choice, const Json& layer) {
  op.type = text_of(layer["LayerType"]);
  op.inputs = tensors_of(layer["Inputs"]);
  op.outputs = tensors_of(layer["Outputs"]);
  choice.implementation = text_of(layer["TacticName"]);
  const std::string_view tactic = text_of(layer["TacticValue"]);
  if (choice.implementation.empty() && tactic.find_first_not_of("0x") != std::string_view::npos)
    choice.implementation = fmt::format("{} {}", op.type, tactic);
  if (op.type == "Reformat") return describe_reformat(op);
  if (op.type == "NoOp") {
    // It only gives a tensor another name or shape, whatever its own name says.
    op.kind = OpKind::move;
    if (!op.sources.empty()) op.sources = {{op.sources.front().name, "Reshape"}};
    return;
  }
  if (op.type == "DLA") op.device = "DLA";
  if (has_any(lowered(op.type), "pointwise|elementwise|activation|scale"))
    op.kind = OpKind::elementwise;
  set_sources(op, sources_of(layer, op));
  if (op.kind == OpKind::conv || op.kind == OpKind::pool) add_window(op, layer);
  if (op.kind == OpKind::conv || op.kind == OpKind::matmul) add_weights(op, layer);
}

bool add_layer_info(Profile& profile, const InputFile& file) {
  if (profile.environment.runtime != "tensorrt") return false;
  simdjson::dom::parser parser;
  std::map<std::string_view, Json> layers;
  for (const Json& layer : items_of(parsed(parser, file)["Layers"]))
    layers.emplace(layer.is_string() ? text_of(layer) : text_of(layer["Name"]), layer);
  // Another build of the model shares many names, but hardly all.
  if (!std::ranges::all_of(profile.ops, [&](const Op& op) { return layers.contains(op.name); }))
    return false;
  for (size_t i = 0; i < profile.ops.size(); ++i) {
    const Json& layer = layers.at(profile.ops[i].name);
    if (layer.is_string()) continue;
    describe(profile.ops[i], profile.launches.front().choices[i], layer);
    std::erase_if(profile.losses, [](const Loss& loss) { return loss.what == layer_facts; });
  }
  return true;
}

bool is_layer_info(const InputFile& file) {
  const std::string_view text = trimmed(file.content());
  return text.starts_with('{') && has(text.substr(0, 65536), "\"Layers\"");
}

}  // namespace
}  // namespace tensorrt

const Companion tensorrt_layer_info = {
    .format = "TensorRT layer info",
    .goes_with = "It goes with the file that trtexec writes with --exportProfile.",
    .recognises = tensorrt::is_layer_info,
    .add_to = tensorrt::add_layer_info,
};

}  // namespace perfdiff::importers
