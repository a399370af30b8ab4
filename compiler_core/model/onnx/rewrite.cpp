#include "compiler_core/model/onnx/rewrite.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler_core/model/onnx/faults.h"

namespace perfdiff::model {
namespace {

using onnx::NodeProto;
using onnx::TensorProto;

// Before it, every initializer had to be listed as an input, and was a constant all the same.
constexpr int64_t first_ir_with_overrides = 4;

void list_as_input(const TensorProto& weights, onnx::GraphProto& graph) {
  onnx::ValueInfoProto& input = *graph.add_input();
  input.set_name(weights.name());
  auto& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(weights.data_type());
  for (const int64_t size : weights.dims()) type.mutable_shape()->add_dim()->set_dim_value(size);
}

// Other initializers can decide a shape, and must stay constants.
std::set<std::string> parameters_of_layers(const onnx::GraphProto& graph) {
  const std::set<std::string> layers = {"Conv",   "ConvTranspose",      "Gemm",
                                        "MatMul", "BatchNormalization", "LayerNormalization"};
  std::set<std::string> names;
  for (const NodeProto& node : graph.node()) {
    if (layers.contains(node.op_type())) names.insert(node.input().begin(), node.input().end());
  }
  return names;
}

const onnx::AttributeProto* attribute_named(const NodeProto& node, std::string_view name) {
  const auto found = std::find_if(node.attribute().begin(), node.attribute().end(),
                                  [&](const auto& attribute) { return attribute.name() == name; });
  return found == node.attribute().end() ? nullptr : &*found;
}

std::string input_at(const NodeProto& node, int place) {
  return place < node.input_size() ? node.input(place) : "";
}

// Rebuilds a graph's nodes in order. Where 8-bit activations flowed, their floats flow instead.
class Widener {
 public:
  explicit Widener(onnx::GraphProto& graph) : graph_(graph) {}

  bool run() {
    google::protobuf::RepeatedPtrField<NodeProto> nodes;
    nodes.Swap(graph_.mutable_node());
    for (TensorProto& tensor : *graph_.mutable_initializer()) note_constant(tensor);
    for (NodeProto& node : nodes) rewrite(node);
    for (auto* values : {graph_.mutable_input(), graph_.mutable_output()}) {
      for (onnx::ValueInfoProto& value : *values) {
        if (value.type().tensor_type().elem_type() != TensorProto::FLOAT16) continue;
        value.mutable_type()->mutable_tensor_type()->set_elem_type(TensorProto::FLOAT);
      }
    }
    graph_.clear_value_info();
    return has_changed_;
  }

 private:
  std::string new_name() {
    has_changed_ = true;
    return fmt::format("widened_{}", ++names_);
  }

  NodeProto& add(const std::string& type, const std::vector<std::string>& inputs,
                 const std::string& output = "") {
    const std::string name = new_name();
    NodeProto& node = *graph_.add_node();
    node.set_name(name);
    node.set_op_type(type);
    for (const std::string& input : inputs) node.add_input(input);
    node.add_output(output.empty() ? name : output);
    return node;
  }

  std::string as_floats(const std::string& value, const std::string& output = "") {
    NodeProto& cast = add("Cast", {value}, output);
    onnx::AttributeProto& to = *cast.add_attribute();
    to.set_name("to");
    to.set_type(onnx::AttributeProto::INT);
    to.set_i(TensorProto::FLOAT);
    return cast.output(0);
  }

  TensorProto& add_constant(const std::string& name, TensorProto::DataType type) {
    TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(type);
    return tensor;
  }

  std::string scalar(float value, const std::string& name) {
    add_constant(name, TensorProto::FLOAT).add_float_data(value);
    return name;
  }

  void note_constant(TensorProto& tensor) {
    const std::string name = tensor.name();
    constants_[name] = &tensor;
    if (tensor.data_type() != TensorProto::FLOAT16) return;
    tensor.set_name(new_name());
    as_floats(tensor.name(), name);
  }

  int rank_of(const std::string& value) const {
    return constants_.contains(value) ? constants_.at(value)->dims_size() : 0;
  }

  // A scale or zero point for each channel, shaped to lie along that axis of `value`.
  std::string along_axis(const std::string& factor, const std::string& value, int64_t axis) {
    const int rank = rank_of(value);
    if (rank_of(factor) == 0 || rank == 0) return factor;
    TensorProto& shape = add_constant(new_name(), TensorProto::INT64);
    shape.add_dims(rank);
    for (int i = 0; i < rank; ++i) shape.add_int64_data(i == (axis % rank + rank) % rank ? -1 : 1);
    return add("Reshape", {factor, shape.name()}).output(0);
  }

  std::string less_zero_point(const std::string& value, const std::string& zero, int64_t axis) {
    if (widened_.contains(value)) return value;
    if (zero.empty()) return as_floats(value);
    return add("Sub", {as_floats(value), as_floats(along_axis(zero, value, axis))}).output(0);
  }

  void undo_dynamic_quantize(const NodeProto& node) {
    add("Identity", {node.input(0)}, node.output(0));
    scalar(1, node.output(1));
    widened_.insert(node.output(0));
  }

  void undo_integer_layer(const NodeProto& node) {
    const bool is_conv = node.op_type() == "ConvInteger";
    const std::string data = less_zero_point(node.input(0), input_at(node, 2), 0);
    const std::string weights = less_zero_point(node.input(1), input_at(node, 3), is_conv ? 0 : -1);
    NodeProto& layer = add(is_conv ? "Conv" : "MatMul", {data, weights}, node.output(0));
    layer.set_name(node.name());
    *layer.mutable_attribute() = node.attribute();
  }

  // A quantizer drops a Relu or Relu6 where saturating does the same.
  bool clamps_at_zero(const NodeProto& quantize) const {
    const auto zero = constants_.find(input_at(quantize, 2));
    if (zero == constants_.end()) return input_at(quantize, 2).empty();
    const TensorProto& point = *zero->second;
    const int value = point.int32_data_size() > 0 ? point.int32_data(0) : point.raw_data()[0];
    return static_cast<uint8_t>(value) == (point.data_type() == TensorProto::INT8 ? 0x80 : 0);
  }

  void undo_quantize(const NodeProto& node) {
    constexpr float steps = 255;
    widened_.insert(node.output(0));
    if (!clamps_at_zero(node) || rank_of(node.input(1)) > 0) {
      add("Identity", {node.input(0)}, node.output(0));
      return;
    }
    const std::string top = add("Mul", {node.input(1), scalar(steps, new_name())}).output(0);
    add("Clip", {node.input(0), scalar(0, new_name()), top}, node.output(0));
  }

  void undo_dequantize(const NodeProto& node) {
    const std::string& value = node.input(0);
    if (widened_.contains(value)) {
      add("Identity", {value}, node.output(0));
      return;
    }
    const onnx::AttributeProto* stated = attribute_named(node, "axis");
    const int64_t axis = stated == nullptr ? 1 : stated->i();
    add("Mul",
        {less_zero_point(value, input_at(node, 2), axis), along_axis(node.input(1), value, axis)},
        node.output(0));
  }

  void keep(NodeProto& node) {
    bool makes_halves = false;
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      makes_halves |= attribute.t().data_type() == TensorProto::FLOAT16;
      if (attribute.name() != "to" || attribute.i() != TensorProto::FLOAT16) continue;
      attribute.set_i(TensorProto::FLOAT);
      has_changed_ = true;
    }
    NodeProto& kept = *graph_.add_node() = std::move(node);
    if (kept.op_type() == "Constant" && kept.attribute_size() == 1) {
      constants_[kept.output(0)] = &kept.attribute(0).t();
    }
    if (!makes_halves) return;
    const std::string output = kept.output(0);
    kept.set_output(0, new_name());
    as_floats(kept.output(0), output);
  }

  void rewrite(NodeProto& node) {
    const std::string& type = node.op_type();
    const auto is = [&](std::string_view wanted, int inputs, int outputs = 1) {
      return type == wanted && node.input_size() >= inputs && node.output_size() == outputs;
    };
    if (is("DynamicQuantizeLinear", 1, 3)) return undo_dynamic_quantize(node);
    if (is("ConvInteger", 2) || is("MatMulInteger", 2)) return undo_integer_layer(node);
    if (is("QuantizeLinear", 2)) return undo_quantize(node);
    if (is("DequantizeLinear", 2)) return undo_dequantize(node);
    const bool reads_integers = std::ranges::any_of(
        node.input(), [&](const std::string& value) { return widened_.contains(value); });
    if (reads_integers || type.starts_with("QLinear")) {
      importer::fail(fmt::format("`precision = f32` cannot undo the quantization of its {} nodes",
                                 importer::printable(type)),
                     "use the float model that it was made from");
    }
    if (node.output_size() > 0) keep(node);
  }

  onnx::GraphProto& graph_;
  std::map<std::string, const TensorProto*> constants_;
  std::set<std::string> widened_;
  int names_ = 0;
  bool has_changed_ = false;
};

}  // namespace

bool rebind_weights(onnx::ModelProto& model, WeightBinding binding) {
  if (binding == WeightBinding::as_in_model) return false;
  onnx::GraphProto& graph = *model.mutable_graph();
  std::set<std::string> stored;
  for (const TensorProto& tensor : graph.initializer()) stored.insert(tensor.name());
  auto& inputs = *graph.mutable_input();
  const int listed = inputs.size();
  inputs.erase(std::remove_if(inputs.begin(), inputs.end(),
                              [&](const auto& input) { return stored.contains(input.name()); }),
               inputs.end());
  model.set_ir_version(std::max(model.ir_version(), first_ir_with_overrides));
  if (binding == WeightBinding::bound) return inputs.size() != listed;
  const std::set<std::string> parameters = parameters_of_layers(graph);
  for (const TensorProto& tensor : graph.initializer()) {
    if (parameters.contains(tensor.name())) list_as_input(tensor, graph);
  }
  return true;
}

bool widen_to_floats(onnx::ModelProto& model) {
  const bool has_rebound = rebind_weights(model, WeightBinding::bound);
  return Widener(*model.mutable_graph()).run() || has_rebound;
}

}  // namespace perfdiff::model
