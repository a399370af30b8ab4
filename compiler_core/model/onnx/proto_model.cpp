#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <set>

#include "compiler_core/model/onnx/check.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/op_table.h"
#include "compiler_core/model/onnx/parse.h"
#include "compiler_core/model/onnx/proto.h"

namespace perfdiff::model::importer {
namespace {

namespace fs = std::filesystem;
using onnx::AttributeProto;

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

void add_nodes(const onnx::GraphProto& graph, std::vector<const onnx::NodeProto*>& nodes) {
  for (const onnx::NodeProto& node : graph.node()) {
    nodes.push_back(&node);
    for (const AttributeProto& attribute : node.attribute()) add_nodes(attribute.g(), nodes);
  }
}

void check_ops_are_supported(const std::vector<const onnx::NodeProto*>& nodes) {
  std::map<std::string, int> counts;
  for (const onnx::NodeProto* node : nodes) {
    if (!is_standard(node->domain())) {
      ++counts[node->domain() + "." + node->op_type()];
    } else if (!is_supported_op(node->op_type())) {
      ++counts[node->op_type()];
    }
  }
  if (counts.empty()) return;
  std::vector<std::string> entries;
  entries.reserve(counts.size());
  for (const auto& [op_type, count] : counts) {
    entries.push_back(
        fmt::format("{} ({} node{})", printable(op_type), count, count == 1 ? "" : "s"));
  }
  unsupported("{}", fmt::join(entries, ", "));
}

// Gives each node a name of its own, and leaves the file's names alone where they are unique.
class NodeNames {
 public:
  explicit NodeNames(const std::vector<const onnx::NodeProto*>& nodes) {
    for (const onnx::NodeProto* node : nodes) in_file_.insert(printable(node->name()));
  }

  std::string name_for(const onnx::NodeProto& node) {
    std::string stem = printable(node.name().empty() ? node.op_type() : node.name());
    if (!node.name().empty() && given_.insert(stem).second) return stem;
    size_t& number = last_numbers_[stem];
    for (number = std::max(number, given_.size());; ++number) {
      std::string name = fmt::format("{}_{}", stem, number);
      if (!in_file_.contains(name) && given_.insert(name).second) return name;
    }
  }

 private:
  std::set<std::string> in_file_;
  std::set<std::string> given_;
  std::map<std::string, size_t> last_numbers_;
};

FileInput input_of(const onnx::ValueInfoProto& proto) {
  if (!proto.type().has_tensor_type()) unsupported("inputs that are not tensors");
  const auto& type = proto.type().tensor_type();
  FileInput input{.name = proto.name(), .dtype = dtype_of(type.elem_type())};
  if (input.dtype == DType::f64) unsupported("f64 at run time");
  input.dimensions = dimensions_of(proto);
  return input;
}

struct GraphReader {
  fs::path model_file;
  NodeNames names;
  std::vector<Source> sources;

  FileAttribute take_attribute(AttributeProto& proto) {
    switch (proto.type()) {
      case AttributeProto::INT: return proto.i();
      case AttributeProto::FLOAT: return proto.f();
      case AttributeProto::STRING: return printable(proto.s());
      case AttributeProto::INTS: return std::vector(proto.ints().begin(), proto.ints().end());
      case AttributeProto::FLOATS: return std::vector(proto.floats().begin(), proto.floats().end());
      case AttributeProto::TENSOR: return take_tensor(*proto.mutable_t(), model_file);
      case AttributeProto::GRAPH:
        return std::make_shared<FileGraph>(take_graph(*proto.mutable_g()));
      default: return std::monostate();
    }
  }

  FileNode take_node(onnx::NodeProto& proto) {
    FileNode node{.source = {names.name_for(proto), proto.op_type()},
                  .inputs = {proto.input().begin(), proto.input().end()},
                  .outputs = {proto.output().begin(), proto.output().end()}};
    sources.push_back(node.source);
    for (AttributeProto& attribute : *proto.mutable_attribute()) {
      node.attributes[printable(attribute.name())] =
          within(place_of(node), [&] { return take_attribute(attribute); });
    }
    return node;
  }

  FileGraph take_graph(onnx::GraphProto& proto) {
    if (proto.sparse_initializer_size() > 0) unsupported("sparse initializers");
    FileGraph graph;
    for (onnx::TensorProto& initializer : *proto.mutable_initializer()) {
      const std::string name = initializer.name();
      graph.initializers.insert_or_assign(
          name, within(fmt::format("initializer '{}'", printable(name)),
                       [&] { return take_tensor(initializer, model_file); }));
    }
    for (const onnx::ValueInfoProto& input : proto.input()) {
      if (graph.initializers.contains(input.name())) {
        graph.overridable.insert(input.name());
        continue;
      }
      graph.inputs.push_back(within(fmt::format("input '{}'", printable(input.name())),
                                    [&] { return input_of(input); }));
    }
    for (onnx::NodeProto& node : *proto.mutable_node()) graph.nodes.push_back(take_node(node));
    for (const onnx::ValueInfoProto& output : proto.output())
      graph.outputs.push_back(output.name());
    return graph;
  }
};

}  // namespace

std::vector<FileDimension> dimensions_of(const onnx::ValueInfoProto& input) {
  const auto& type = input.type().tensor_type();
  std::vector<FileDimension> dimensions;
  if (!type.has_shape()) fail("it has no shape", "export the model with the shapes of its inputs");
  for (const auto& dimension : type.shape().dim()) {
    // Exporters also write an unknown size as -1, "?" or "None".
    const std::string& symbol = dimension.dim_param();
    if (dimension.has_dim_value() && dimension.dim_value() >= 0) {
      dimensions.push_back({.size = dimension.dim_value()});
    } else if (symbol.empty() || symbol == "?" || symbol == "None") {
      dimensions.push_back(
          {.symbol = fmt::format("{}_{}", printable(input.name()), dimensions.size())});
    } else {
      dimensions.push_back({.symbol = printable(symbol)});
    }
  }
  return dimensions;
}

FileModel take_model(onnx::ModelProto& proto, const fs::path& model_file) {
  if (!proto.has_graph() || proto.opset_import().empty()) fail_not_onnx();
  std::vector<const onnx::NodeProto*> nodes;
  add_nodes(proto.graph(), nodes);
  check_ops_are_supported(nodes);

  FileModel model;
  for (const auto& opset : proto.opset_import()) {
    if (is_standard(opset.domain())) model.opset = opset.version();
  }
  if (model.opset < 1) fail_not_onnx();
  model.weight_bytes = check_model(proto, model_file, NeededWeights::all);
  GraphReader reader{model_file, NodeNames(nodes)};
  model.graph = reader.take_graph(*proto.mutable_graph());
  // Until IR version 4, every initializer had to be listed as an input.
  if (proto.ir_version() < 4) model.graph.overridable.clear();
  model.sources = std::move(reader.sources);
  return model;
}

FileModel read_model_file(const fs::path& path) {
  onnx::ModelProto proto = parse_model_file(path);
  return take_model(proto, path);
}

}  // namespace perfdiff::model::importer
