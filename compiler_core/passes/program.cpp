#include "compiler_core/passes/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace perfdiff::compiler {
namespace {

std::string op_text(const std::vector<model::Value>& values, const FusedOp& op) {
  std::string text = model::node_text(values, op.anchor) + "\n";
  for (const model::Node& node : op.epilogue)
    text += "  + " + model::node_text(values, node) + "\n";
  return text;
}

std::string view_text(const Program& program, std::string_view role, model::ValueId value) {
  const View& view = program.views[value];
  return fmt::format("    {} {}: {}, storage {} + {}, strides {}\n", role,
                     program.values[value].name, layout_name(view), view.storage, view.offset,
                     fmt::join(view.strides, ","));
}

}  // namespace

std::vector<model::ValueId> epilogue_inputs(const FusedOp& op) {
  std::set<model::ValueId> seen = {op.anchor.output};
  std::vector<model::ValueId> inputs;
  for (const model::Node& node : op.epilogue) {
    for (const model::ValueId input : node.inputs) {
      if (seen.insert(input).second) inputs.push_back(input);
    }
    seen.insert(node.output);
  }
  return inputs;
}

std::vector<model::ValueId> inputs_of(const FusedOp& op) {
  std::vector<model::ValueId> inputs = op.anchor.inputs;
  std::ranges::copy(epilogue_inputs(op), std::back_inserter(inputs));
  return inputs;
}

std::vector<model::Source> sources_of(const FusedOp& op) {
  std::vector<model::Source> sources;
  const auto add = [&](const std::vector<model::Source>& more) {
    for (const model::Source& source : more) {
      if (std::ranges::count(sources, source) == 0) sources.push_back(source);
    }
  };
  add(op.anchor.sources);
  for (const model::Node& node : op.epilogue) add(node.sources);
  add(op.free_riders);
  return sources;
}

View add_storage(Program& program, StorageKind kind, DType dtype, const Shape& shape,
                 const Axes& order) {
  program.storages.push_back({kind, model::element_count(shape) * model::size_of(dtype)});
  return {static_cast<int>(program.storages.size()) - 1, dtype, shape, dense_strides(shape, order)};
}

View add_constant_storage(Program& program, model::Tensor content, StorageKind kind) {
  View view = add_storage(program, kind, content.dtype(), content.shape(),
                          axes_between(0, static_cast<int>(content.shape().size())));
  program.storages.back().content = std::move(content);
  return view;
}

std::string fused_text(const std::vector<model::Value>& values, const std::vector<FusedOp>& ops) {
  std::string text;
  for (const FusedOp& op : ops) text += op_text(values, op);
  return text;
}

std::string program_text(const Program& program) {
  std::string text;
  for (const FusedOp& op : program.ops) {
    text += op_text(program.values, op);
    for (const model::ValueId input : inputs_of(op)) text += view_text(program, "reads", input);
    text += view_text(program, "writes", op.output());
  }
  return text;
}

}  // namespace perfdiff::compiler
