#include "compiler_core/model/onnx/check.h"

#include <onnx/onnx_pb.h>

#include <array>

#include "compiler_core/model/limits.h"
#include "compiler_core/model/onnx/external_data.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/file_model.h"
#include "compiler_core/model/onnx/shapes.h"

namespace perfdiff::model::importer {
namespace {

// By the number of the element type. It is 0 for strings, and for a type that is not known.
int64_t element_bits(int type) {
  constexpr std::array<int64_t, 25> bits = {0,  32, 8,   8,  16, 16, 32, 64, 0, 8, 16, 64, 32,
                                            64, 64, 128, 16, 8,  8,  8,  8,  4, 4, 4,  8};
  return type > 0 && type < std::ssize(bits) ? bits[type] : 0;
}

struct ListedValues {
  int64_t found;
  int64_t needed;
};

// For a tensor that holds its elements in a typed field.
ListedValues listed_values(const onnx::TensorProto& tensor, int64_t count) {
  using Type = onnx::TensorProto;
  switch (tensor.data_type()) {
    case Type::FLOAT: return {tensor.float_data_size(), count};
    case Type::COMPLEX64: return {tensor.float_data_size(), 2 * count};
    case Type::DOUBLE: return {tensor.double_data_size(), count};
    case Type::COMPLEX128: return {tensor.double_data_size(), 2 * count};
    case Type::INT64: return {tensor.int64_data_size(), count};
    case Type::UINT32:
    case Type::UINT64: return {tensor.uint64_data_size(), count};
    default:
      return {tensor.int32_data_size(),
              element_bits(tensor.data_type()) == 4 ? (count + 1) / 2 : count};
  }
}

void check_declared_shape(const onnx::ValueInfoProto& input) {
  Shape shape;
  for (const auto& axis : input.type().tensor_type().shape().dim()) {
    // Some exporters write an unknown size as a negative one.
    shape.push_back(axis.has_dim_value() && axis.dim_value() >= 0 ? axis.dim_value() : 1);
  }
  check_shape(shape);
}

struct ModelChecker {
  const std::filesystem::path& model_file;
  NeededWeights needed;
  int64_t weight_bytes = 0;

  void check_count(int64_t found, int64_t wanted, std::string_view unit, const Shape& shape) const {
    if (found == wanted || (found == 0 && needed == NeededWeights::none)) return;
    malformed("it holds {} {}, but shape {} needs {}", found, unit, shape_text(shape), wanted);
  }

  void check_tensor(const onnx::TensorProto& tensor) {
    const Shape shape(tensor.dims().begin(), tensor.dims().end());
    check_shape(shape);
    const int64_t bits = element_bits(tensor.data_type());
    const int64_t bytes = (element_count(shape) * bits + 7) / 8;
    check_tensor_bytes(shape, bytes);
    weight_bytes += bytes;
    if (weight_bytes > limits::weight_bytes) {
      fail("with it, the weights reach " + limits::past(weight_bytes, limits::weight_bytes),
           measure_a_part);
    }
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
      const ExternalData data = external_data_of(tensor);
      if (bits > 0) check_count(data.length.value_or(bytes), bytes, "bytes", shape);
      if (needed == NeededWeights::all) check_data_file(data, model_file, bytes);
    } else if (bits > 0 && tensor.has_raw_data()) {
      check_count(std::ssize(tensor.raw_data()), bytes, "bytes", shape);
    } else if (bits > 0) {
      const ListedValues values = listed_values(tensor, element_count(shape));
      check_count(values.found, values.needed, "values", shape);
    }
  }

  void check_sparse(const onnx::SparseTensorProto& tensor) {
    check_tensor(tensor.values());
    check_tensor(tensor.indices());
  }

  // This and checked_graph() give only the wiring, which is all that sorted_nodes() reads.
  FileNode checked_node(const onnx::NodeProto& proto) {
    const bool goes_by_output = proto.name().empty() && proto.output_size() > 0;
    FileNode node{.source = {printable(goes_by_output ? proto.output(0) : proto.name()),
                             printable(proto.op_type())},
                  .inputs = {proto.input().begin(), proto.input().end()},
                  .outputs = {proto.output().begin(), proto.output().end()}};
    if (proto.attribute().empty()) return node;
    within(place_of(node), [&] {
      for (const onnx::AttributeProto& attribute : proto.attribute()) {
        if (attribute.has_t()) check_tensor(attribute.t());
        if (attribute.has_sparse_tensor()) check_sparse(attribute.sparse_tensor());
        for (const onnx::TensorProto& tensor : attribute.tensors()) check_tensor(tensor);
        if (!attribute.has_g()) continue;
        node.attributes[attribute.name()] =
            std::make_shared<FileGraph>(checked_graph(attribute.g()));
      }
    });
    return node;
  }

  FileGraph checked_graph(const onnx::GraphProto& proto) {
    FileGraph graph;
    const auto check_given = [&](std::string_view role, const std::string& name, auto check) {
      within(fmt::format("{} '{}'", role, printable(name)), check);
      graph.inputs.push_back({name});
    };
    for (const onnx::TensorProto& tensor : proto.initializer()) {
      check_given("initializer", tensor.name(), [&] { check_tensor(tensor); });
    }
    for (const onnx::SparseTensorProto& tensor : proto.sparse_initializer()) {
      check_given("initializer", tensor.values().name(), [&] { check_sparse(tensor); });
    }
    for (const onnx::ValueInfoProto& input : proto.input()) {
      check_given("input", input.name(), [&] { check_declared_shape(input); });
    }
    for (const onnx::NodeProto& node : proto.node()) graph.nodes.push_back(checked_node(node));
    for (const auto& output : proto.output()) graph.outputs.push_back(output.name());
    sorted_nodes(graph);
    return graph;
  }
};

}  // namespace

int64_t check_model(const onnx::ModelProto& model, const std::filesystem::path& model_file,
                    NeededWeights needed) {
  ModelChecker checker{model_file, needed};
  checker.checked_graph(model.graph());
  for (const onnx::FunctionProto& function : model.functions()) {
    FileGraph body;
    for (const auto& node : function.node()) body.nodes.push_back(checker.checked_node(node));
    sorted_nodes(body);
  }
  return checker.weight_bytes;
}

}  // namespace perfdiff::model::importer
