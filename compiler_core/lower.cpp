#include "compiler_core/lower.h"

#include <fmt/format.h>

#include "compiler_core/kernels/writer.h"

namespace perfdiff::compiler {
namespace {

using model::Op;

// A multiply-add is two operations, and any elementwise function is one.
double operations_per_output(const OpSite& site) {
  const model::Node& node = site.node();
  const auto size = [](const auto& shape) {
    return static_cast<double>(model::element_count(shape));
  };
  if (model::is_reduction(node.op)) return size(site.input(0).shape) / size(site.output().shape);
  switch (node.op) {
    case Op::conv: return 2 * size(std::span(site.input(1).shape).subspan(1));
    case Op::matmul: return 2 * static_cast<double>(site.input(0).shape.back());
    case Op::max_pool:
    case Op::average_pool: return size(node.integers("kernel_shape"));
    case Op::softmax:
    case Op::log_softmax: return 5;  // max, subtract, exp, add, scale
    case Op::layer_norm: return 6;   // add; subtract, square, add; subtract, scale
    default: return model::is_elementwise(node.op) ? 1 : 0;
  }
}

double bytes_of(const View& view) {
  int64_t distinct = 1;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.strides[axis] != 0) distinct *= view.shape[axis];
  }
  return static_cast<double>(distinct * model::size_of(view.dtype));
}

double bytes_moved(const OpSite& site) {
  double bytes = bytes_of(site.output());
  for (const model::ValueId input : inputs_of(site.op))
    bytes += bytes_of(site.program.views[input]);
  // A gather reads only the part of its table that it writes out.
  if (site.node().op == Op::gather) bytes += bytes_of(site.output()) - bytes_of(site.input(0));
  return bytes;
}

OpRecord describe_op(const OpSite& site, const Selection& selection) {
  const model::Node& node = site.node();
  OpRecord record{.name = site.op.name,
                  .op = node.op,
                  .attributes = node.attributes,
                  .sources = sources_of(site.op),
                  .output = describe_operand(site.program, site.op.output()),
                  .implementation = std::string(selection.implementation->name),
                  .schedule = schedule_text(selection.schedule),
                  .schedule_source = std::string(name_of(selection.source)),
                  .schedule_reason = selection.reason,
                  .rejected = selection.rejected,
                  .tuning = selection.tuning};
  for (const model::Node& fused : site.op.epilogue) record.epilogue.push_back(fused.op);
  for (const model::ValueId input : inputs_of(site.op)) {
    record.inputs.push_back(describe_operand(site.program, input));
  }
  if (node.op == Op::conv || node.op == Op::matmul) record.inputs[1].layout = "packed";
  if (const auto outputs = static_cast<double>(site.output().size()); outputs > 0) {
    record.flops =
        outputs * (operations_per_output(site) + static_cast<double>(record.epilogue.size()));
    record.bytes = bytes_moved(site);
  }
  return record;
}

}  // namespace

OperandRecord describe_operand(const Program& program, model::ValueId value) {
  const View& view = program.views[value];
  return {program.values[value].name, view.dtype, view.shape, std::string(layout_name(view)),
          program.is_constant(view)};
}

LoweredOp lower_op(Program& program, const FusedOp& op, const Selection& selection,
                   const Target& target) {
  KernelWriter writer(program, op, target, selection.schedule);
  if (writer.site().output().size() > 0) selection.implementation->write(writer);
  return {describe_op(writer.site(), selection), std::move(writer).take_stages()};
}

std::vector<LoweredOp> lower(Program& program, const std::vector<Selection>& selections,
                             const Target& target) {
  std::vector<LoweredOp> lowered;
  lowered.reserve(program.ops.size());
  for (size_t i = 0; i < program.ops.size(); ++i) {
    lowered.push_back(lower_op(program, program.ops[i], selections[i], target));
  }
  return lowered;
}

}  // namespace perfdiff::compiler
