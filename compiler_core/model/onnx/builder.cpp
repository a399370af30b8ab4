#include "compiler_core/model/onnx/builder.h"

#include <set>

#include "compiler_core/model/elements.h"
#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/shapes.h"

namespace perfdiff::model::importer {
namespace {

// A matmul packs its weights through any view, so transposing a large one first only costs time and
// memory.
constexpr int64_t least_unfolded_transpose = 1 << 16;

void check_run_time_type(Op op, DType dtype) {
  if (dtype == DType::f64) unsupported("f64 at run time");
  if (op == Op::max_pool && is_eight_bit(dtype)) return;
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
  check_tensor_size(dtype, shape);
  graph_.inputs.push_back(add_value(graph_, {.name = name, .dtype = dtype, .shape = shape}));
  return {*this, graph_.inputs.back()};
}

Operand Builder::constant(Tensor tensor) {
  return {*this, add_constant(graph_, "", std::move(tensor))};
}

Operand Builder::fed_weights(Tensor tensor) {
  const ValueId id = add_value(graph_, {.dtype = tensor.dtype(), .shape = tensor.shape()});
  graph_.fed_weights.emplace(id, tensor);
  deferred_.emplace(id, Deferred{.reason = Deferral::fed, .elements = std::move(tensor)});
  return {*this, id};
}

Operand Builder::emit(Op op, const Operands& inputs, DType dtype, const Shape& shape,
                      Attributes attributes) {
  check_tensor_size(dtype, shape);
  if (element_count(shape) == 0) return constant(Tensor(dtype, shape));
  Node node{.op = op, .attributes = std::move(attributes), .sources = {source_}};
  for (const Operand input : inputs) node.inputs.push_back(input.id());
  const Value result{.dtype = dtype, .shape = shape};
  const bool is_known =
      std::ranges::all_of(inputs, [&](Operand each) { return is_constant(each); });
  const auto deferral = is_known ? deferral_of(op, inputs, result) : std::nullopt;
  if (is_known && !deferral) return constant(computed(node, result));

  check_run_time_type(op, dtype);
  for (const Operand input : inputs) {
    if (!stays_deferred(input, op)) settle(input);
  }
  if (std::ssize(graph_.nodes) == limits::nodes) too_many(limits::nodes, "ops");
  node.output = add_value(graph_, result);
  if (deferral) deferred_.emplace(node.output, Deferred{*deferral, node});
  graph_.nodes.push_back(std::move(node));
  return {*this, graph_.nodes.back().output};
}

std::optional<Builder::Deferral> Builder::deferral_of(Op op, const Operands& inputs,
                                                      const Value& result) const {
  if (result.dtype != DType::f32) return std::nullopt;
  if (std::ranges::any_of(inputs, [&](Operand each) { return is_deferred(each, Deferral::fed); })) {
    return Deferral::fed;
  }
  if (op == Op::dequantize && is_eight_bit(inputs[0].dtype()) && result.shape.size() >= 2) {
    return Deferral::quantized_weights;
  }
  if (op != Op::transpose) return std::nullopt;
  if (is_deferred(inputs[0], Deferral::quantized_weights)) return Deferral::quantized_weights;
  if (element_count(result.shape) >= least_unfolded_transpose) return Deferral::large_transpose;
  return std::nullopt;
}

bool Builder::is_deferred(Operand operand, Deferral reason) const {
  const auto found = deferred_.find(operand.id());
  return found != deferred_.end() && found->second.reason == reason;
}

bool Builder::stays_deferred(Operand input, Op reader) const {
  return reader == Op::matmul || ((reader == Op::conv || reader == Op::transpose) &&
                                  is_deferred(input, Deferral::quantized_weights));
}

// Makes a deferred value a constant after all, unless it is fed.
void Builder::settle(Operand operand) {
  if (!deferred_.contains(operand.id()) || is_deferred(operand, Deferral::fed)) return;
  graph_.values[operand.id()].constant = tensor_of(operand);
}

Tensor Builder::computed(const Node& node, const Value& result) {
  std::vector<Tensor> tensors;
  tensors.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) tensors.push_back(tensor_of({*this, input}));
  budget_.pay_to_evaluate(node, tensors, result);
  return evaluate(node, tensors, result);
}

bool Builder::is_constant(Operand operand) const {
  return value(operand.id()).constant || deferred_.contains(operand.id()) || operand.size() == 0;
}

Tensor Builder::tensor_of(Operand constant) {
  const Value& result = value(constant.id());
  if (constant.size() == 0) return {result.dtype, result.shape};
  if (result.constant) return *result.constant;
  compute_deferred(constant.id());
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): just computed.
  return *deferred_.at(constant.id()).elements;
}

// Not by recursion, which a long chain of them would take past the end of the stack.
void Builder::compute_deferred(ValueId wanted) {
  std::set<ValueId> missing;
  for (std::vector<ValueId> open = {wanted}; !open.empty();) {
    const auto found = deferred_.find(open.back());
    open.pop_back();
    if (found == deferred_.end() || found->second.elements) continue;
    const std::vector<ValueId>& inputs = found->second.node.inputs;
    if (missing.insert(found->first).second) open.insert(open.end(), inputs.begin(), inputs.end());
  }
  // A value's id is higher than those of its inputs.
  for (const ValueId id : missing) {
    Deferred& deferred = deferred_.at(id);
    deferred.elements = computed(deferred.node, value(id));
  }
}

void Builder::offer_name(Operand operand, const std::string& name) {
  if (value(operand.id()).name.empty()) graph_.values[operand.id()].name = name;
}

Graph Builder::finish(const Operands& outputs, const std::vector<std::string>& output_names,
                      std::vector<Source> sources) {
  for (size_t index = 0; index < outputs.size(); ++index) {
    const ValueId id = outputs[index].id();
    if (value(id).dtype == DType::f64) unsupported("f64 outputs");
    if (!std::ranges::binary_search(graph_.inputs, id))
      graph_.values[id].name = output_names[index];
    settle(outputs[index]);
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
