#include "compiler_core/model/onnx/builder.h"

#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/shapes.h"

namespace perfdiff::model::importer {
namespace {

// A matmul packs its weights through any view, so transposing a large one first only costs time and
// memory. Such a transpose stays a node until something other than a matmul reads it.
constexpr int64_t least_unfolded_transpose = 1 << 16;

void check_run_time_type(Op op, DType dtype) {
  if (dtype == DType::f64) unsupported("f64 at run time");
  const bool takes_any_type =
      is_elementwise(op) || is_view(op) || op == Op::concat || op == Op::gather || op == Op::pad;
  if (!takes_any_type && dtype != DType::f32) {
    unsupported("{} of {} at run time", name_of(op), name_of(dtype));
  }
}

}  // namespace

DType Operand::dtype() const { return builder_->value(id_).dtype; }
Shape Operand::shape() const { return builder_->value(id_).shape; }
int64_t Operand::size(int64_t axis) const { return shape()[checked_axis(axis, rank())]; }

Operand Builder::input(const std::string& name, DType dtype, const Shape& shape) {
  check_shape(shape);
  graph_.inputs.push_back(add_value(graph_, {.name = name, .dtype = dtype, .shape = shape}));
  return {*this, graph_.inputs.back()};
}

Operand Builder::constant(Tensor tensor) {
  return {*this, add_constant(graph_, "", std::move(tensor))};
}

Operand Builder::emit(Op op, const Operands& inputs, DType dtype, const Shape& shape,
                      Attributes attributes) {
  check_shape(shape);
  if (element_count(shape) == 0) return constant(Tensor(dtype, shape));
  Node node{.op = op, .attributes = std::move(attributes), .sources = {source_}};
  const Value result{.dtype = dtype, .shape = shape};
  const bool is_known =
      std::ranges::all_of(inputs, [&](Operand each) { return is_constant(each); });
  const bool stays_unfolded = is_known && op == Op::transpose && dtype == DType::f32 &&
                              element_count(shape) >= least_unfolded_transpose;
  if (is_known && !stays_unfolded) return fold(node, inputs, result);

  check_run_time_type(op, dtype);
  for (const Operand input : inputs) {
    if (op != Op::matmul && is_constant(input)) tensor_of(input);
    node.inputs.push_back(input.id());
  }
  node.output = add_value(graph_, result);
  if (stays_unfolded) unfolded_transposes_.emplace(node.output, node);
  graph_.nodes.push_back(std::move(node));
  return {*this, graph_.nodes.back().output};
}

Operand Builder::fold(const Node& node, const Operands& inputs, const Value& result) {
  if (node.op != Op::reshape) check_computable(result.shape);
  std::vector<Tensor> tensors;
  tensors.reserve(inputs.size());
  for (const Operand input : inputs) tensors.push_back(tensor_of(input));
  return constant(evaluate(node, tensors, result));
}

bool Builder::is_constant(Operand operand) const {
  return value(operand.id()).constant || unfolded_transposes_.contains(operand.id()) ||
         operand.size() == 0;
}

Tensor Builder::tensor_of(Operand constant) {
  Value& result = graph_.values[constant.id()];
  if (constant.size() == 0) return {result.dtype, result.shape};
  if (!result.constant) {
    const Node& node = unfolded_transposes_.at(constant.id());
    result.constant = evaluate(node, {value(node.inputs[0]).constant.value()}, result);
  }
  return *result.constant;
}

void Builder::offer_name(Operand operand, const std::string& name) {
  if (value(operand.id()).name.empty()) graph_.values[operand.id()].name = name;
}

Graph Builder::finish(const Operands& outputs, const std::vector<std::string>& output_names,
                      std::vector<Source> sources) {
  for (size_t index = 0; index < outputs.size(); ++index) {
    const ValueId id = outputs[index].id();
    if (value(id).dtype == DType::f64) unsupported("f64 outputs");
    if (std::ranges::count(graph_.inputs, id) == 0) graph_.values[id].name = output_names[index];
    graph_.outputs.push_back(id);
  }
  // What lies inside one ONNX node has no name in the file.
  for (const Node& node : graph_.nodes) {
    for (const ValueId id : node.inputs) {
      offer_name({*this, id}, fmt::format("{}:{}", node.sources[0].name, id));
    }
  }
  std::erase_if(graph_.nodes,
                [&](const Node& node) { return value(node.output).constant.has_value(); });
  graph_.folded = std::move(sources);
  remove_dead_nodes(graph_);
  return std::move(graph_);
}

}  // namespace perfdiff::model::importer
