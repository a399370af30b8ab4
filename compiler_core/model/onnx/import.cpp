#include "compiler_core/model/onnx/import.h"

#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/dimensions.h"
#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

constexpr int64_t first_supported_opset = 11;

// The names of one graph: the model's own, or a branch inside it.
class Scope {
 public:
  Scope(Builder& builder, int64_t opset, WeightBinding weights, const Scope* outer = nullptr)
      : builder_(builder), opset_(opset), weights_(weights), outer_(outer) {}

  void define(const std::string& name, Operand operand) {
    if (!operands_.emplace(name, operand).second)
      malformed("'{}' is defined twice", printable(name));
    builder_.offer_name(operand, name);
  }

  Operands import_graph(const FileGraph& graph) {
    for (const auto& [name, tensor] : graph.initializers) {
      const bool fed = is_fed(tensor, graph.overridable.contains(name));
      define(name, fed ? builder_.fed_weights(tensor) : builder_.constant(tensor));
    }
    for (const FileNode* node : sorted_nodes(graph)) {
      within(place_of(*node), [&] { import_node(*node); });
    }
    Operands outputs;
    outputs.reserve(graph.outputs.size());
    for (const std::string& name : graph.outputs) outputs.push_back(find(name));
    return outputs;
  }

 private:
  bool is_fed(const Tensor& initializer, bool is_overridable) const {
    if (initializer.dtype() != DType::f32 || initializer.size() <= 1) return false;
    return weights_ == WeightBinding::as_in_model ? is_overridable
                                                  : weights_ == WeightBinding::inputs;
  }

  Operand find(const std::string& name) const {
    if (operands_.contains(name)) return operands_.at(name);
    if (left_out_.contains(name)) unsupported("{}", left_out_.at(name));
    if (outer_ != nullptr) return outer_->find(name);
    malformed("no node, input or initializer gives '{}'", printable(name));
  }

  void import_node(const FileNode& node) {
    Call call{builder_, node, opset_};
    for (const std::string& name : node.inputs) {
      call.operands.push_back(name.empty() ? std::nullopt : std::optional(find(name)));
    }
    builder_.set_source(node.source);
    const Operands results =
        node.source.op_type == branching_op ? import_branch(call) : import_op(call);
    for (size_t index = 0; index < node.outputs.size(); ++index) {
      const std::string& name = node.outputs[index];
      if (name.empty()) continue;
      if (index < results.size()) {
        define(name, results[index]);
      } else {
        left_out_[name] = fmt::format("using output {} of {}", index + 1, place_of(node));
      }
    }
  }

  Operands import_branch(const Call& call) const {
    const Tensor condition = call.constant(0, "cond");
    if (condition.size() != 1)
      malformed("its condition has shape {}", shape_text(condition.shape()));
    const bool holds = Elements(condition).integer(0) != 0;
    const Subgraph branch = call.attribute<Subgraph>(holds ? "then_branch" : "else_branch");
    return Scope(builder_, opset_, weights_, this).import_graph(*branch);
  }

  Builder& builder_;
  int64_t opset_;
  WeightBinding weights_;
  const Scope* outer_;
  std::map<std::string, Operand> operands_;
  std::map<std::string, std::string> left_out_;  // outputs that are a fault only if they are used
};

Graph build_graph(const FileModel& model, const std::vector<Shape>& input_shapes,
                  WeightBinding weights, FoldingBudget budget) {
  budget.allow_for_weights(model.weight_bytes);
  Builder builder(budget);
  Scope scope(builder, model.opset, weights);
  for (size_t index = 0; index < input_shapes.size(); ++index) {
    const FileInput& input = model.graph.inputs[index];
    within(fmt::format("input '{}'", printable(input.name)), [&] {
      scope.define(input.name, builder.input(input.name, input.dtype, input_shapes[index]));
    });
  }
  return builder.finish(scope.import_graph(model.graph), model.graph.outputs, model.sources);
}

// The most that its tensors take at once, constants apart, if the nodes run in order.
int64_t peak_bytes(const Graph& graph) {
  const auto bytes_of = [&](ValueId id) {
    return element_count(graph.values[id].shape) * size_of(graph.values[id].dtype);
  };
  const std::vector<std::vector<int>> readers = readers_of(graph);
  const std::set<ValueId> outputs(graph.outputs.begin(), graph.outputs.end());
  std::vector<int64_t> freed_after(graph.nodes.size());
  int64_t live = 0;
  for (const ValueId input : graph.inputs) live += bytes_of(input);
  int64_t peak = live;
  for (size_t step = 0; step < graph.nodes.size(); ++step) {
    const ValueId id = graph.nodes[step].output;
    live += bytes_of(id);
    peak = std::max(peak, live);
    if (!outputs.contains(id)) freed_after[readers[id].back()] += bytes_of(id);
    live -= freed_after[step];
  }
  return peak;
}

// A node can also be at fault because of its age, or because of the sizes that the config chose.
std::string fuller_fix(const std::string& fix, int64_t opset, const std::string& settings) {
  if (opset < first_supported_opset) {
    return fmt::format("export the model with opset {} or later (it has {}), or {}",
                       first_supported_opset, opset, use_onnxruntime);
  }
  if (fix != export_again || settings.empty()) return fix;
  return fmt::format("check that the model can run with {}, or {}", settings, fix);
}

}  // namespace

LoadedModel import_model(const FileModel& model, const DimensionBindings& bindings,
                         WeightBinding weights, FoldingBudget budget) {
  if (model.graph.outputs.empty()) malformed("it has no outputs");
  const BoundInputs bound = bind_inputs(model.graph.inputs, bindings);
  LoadedModel loaded;
  try {
    loaded.graph = build_graph(model, bound.shapes, weights, budget);
  } catch (const ModelFault& fault) {
    fail(fault.cause, fuller_fix(fault.fix, model.opset, bound.settings));
  }
  limits::check_workspace(peak_bytes(loaded.graph));
  const Shape input = bound.shapes.empty() ? Shape() : bound.shapes[0];
  const Shape& output = loaded.graph.values[loaded.graph.outputs[0]].shape;
  loaded.batch = bound.batch ? *bound.batch : fixed_batch(input, output, bindings.batch);
  loaded.has_dynamic_batch = bound.batch.has_value();
  return loaded;
}

}  // namespace perfdiff::model::importer
