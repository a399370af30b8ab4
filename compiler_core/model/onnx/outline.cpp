#include "compiler_core/model/onnx/outline.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>

#include "compiler_core/model/onnx/check.h"
#include "compiler_core/model/onnx/parse.h"

namespace perfdiff::model {
namespace {

using ShapesByTensor = std::map<std::string, std::vector<int64_t>>;

void add_stored_shapes(const onnx::GraphProto& graph, ShapesByTensor& shapes) {
  for (const onnx::ValueInfoProto& input : graph.input()) {
    std::vector<int64_t>& shape = shapes[input.name()];
    shape.clear();
    for (const auto& axis : input.type().tensor_type().shape().dim())
      shape.push_back(axis.dim_value());
    if (std::ranges::any_of(shape, [](int64_t size) { return size < 1; })) shape.clear();
  }
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    shapes[tensor.name()].assign(tensor.dims().begin(), tensor.dims().end());
  }
}

OutlineNode outline_node_of(const onnx::NodeProto& proto, ShapesByTensor& shapes) {
  OutlineNode node{.name = proto.name(),
                   .type = proto.op_type(),
                   .inputs = {proto.input().begin(), proto.input().end()},
                   .outputs = {proto.output().begin(), proto.output().end()}};
  for (const onnx::AttributeProto& attribute : proto.attribute()) {
    if (attribute.has_i()) node.attributes[attribute.name()] = std::to_string(attribute.i());
    if (attribute.has_s()) node.attributes[attribute.name()] = attribute.s();
    if (attribute.ints_size() > 0)
      node.attributes[attribute.name()] = fmt::to_string(fmt::join(attribute.ints(), ","));
    if (node.type == "Constant" && attribute.has_t() && !node.outputs.empty()) {
      shapes[node.outputs[0]].assign(attribute.t().dims().begin(), attribute.t().dims().end());
    }
  }
  const bool keeps_shape = node.type == "Cast" || node.type == "Identity" ||
                           node.type == "QuantizeLinear" || node.type == "DequantizeLinear";
  if (keeps_shape && !node.inputs.empty() && !node.outputs.empty())
    shapes[node.outputs[0]] = shapes[node.inputs[0]];
  const size_t place = proto.op_type() == "QLinearConv" ? 3 : 1;
  if (node.type.find("Conv") != std::string::npos && place < node.inputs.size())
    node.weights = shapes[node.inputs[place]];
  return node;
}

void outline_graph(const onnx::GraphProto& graph, ShapesByTensor& shapes,
                   std::vector<OutlineNode>& nodes) {
  add_stored_shapes(graph, shapes);
  for (const onnx::NodeProto& node : graph.node()) {
    for (const onnx::AttributeProto& attribute : node.attribute())
      outline_graph(attribute.g(), shapes, nodes);
    nodes.push_back(outline_node_of(node, shapes));
  }
}

}  // namespace

std::vector<OutlineNode> read_outline(std::string_view bytes) {
  const onnx::ModelProto model = importer::parse_model(bytes);
  importer::check_model(model, {}, importer::NeededWeights::none);
  ShapesByTensor shapes;
  std::vector<OutlineNode> nodes;
  outline_graph(model.graph(), shapes, nodes);
  return nodes;
}

}  // namespace perfdiff::model
