#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

float epsilon_of(const Call& call) { return call.real("epsilon", 1e-5F); }

Operand normalized(const Call& call, Operand x, int64_t axis) {
  return along_axis(Op::layer_norm, x, axis, {{"epsilon", epsilon_of(call)}});
}

Operand mean_from_axis(Operand x, int64_t axis) {
  return reduce(Op::reduce_mean, x, axes_from(axis, x.rank()));
}

Operand root_mean_square(const Call& call, Operand x, int64_t axis) {
  return elementwise(Op::sqrt, {mean_from_axis(x * x, axis) + epsilon_of(call)});
}

Operand scaled_and_shifted(const Call& call, Operand x) {
  check_broadcasts_to(call.input(1), x.shape());
  const Operand scaled = x * call.input(1);
  if (!call.has_input(2)) return scaled;
  check_broadcasts_to(call.input(2), x.shape());
  return scaled + call.input(2);
}

// The scale and the bias have a value for each index of axis 1.
Operand scaled_and_shifted_by_channel(const Call& call, Operand x) {
  const auto by_channel = [&](size_t index, std::string_view role) {
    check_has_shape(call.input(index), {x.size(1)}, role);
    return reshape(call.input(index), joined({x.size(1)}, Shape(x.rank() - 2, 1)));
  };
  const Operand scaled = x * by_channel(1, "scale");
  return scaled + by_channel(2, "bias");
}

Operands batch_norm(const Call& call) {
  // Before opset 14, only the extra outputs show that a node is in training mode.
  const bool has_statistics = call.node.outputs.size() > 1 && !call.node.outputs[1].empty();
  if (call.flag("training_mode") || has_statistics) unsupported("training mode");
  const Operand x = call.input(0);
  check_rank_at_least(x, 2);
  check_float(x);
  Operands inputs = {x};
  for (const std::string_view role : {"scale", "bias", "mean", "variance"}) {
    const Operand parameter = call.input(inputs.size());
    check_has_shape(parameter, {x.size(1)}, role);
    inputs.push_back(cast(parameter, x.dtype()));
  }
  return {call.builder.emit(Op::batch_norm, inputs, x.dtype(), x.shape(),
                            {{"epsilon", epsilon_of(call)}})};
}

Operands layer_norm(const Call& call) {
  const Operand x = call.input(0);
  const int64_t axis = call.axis(-1);
  const Operand result = scaled_and_shifted(call, normalized(call, x, axis));
  if (call.node.outputs.size() == 1) return {result};
  const Operand mean = mean_from_axis(x, axis);
  return {result, mean, scalar_like(x, 1) / root_mean_square(call, x - mean, axis)};
}

Operands rms_norm(const Call& call) {
  const Operand x = call.input(0);
  return {scaled_and_shifted(call, x / root_mean_square(call, x, call.axis(-1)))};
}

Operands instance_norm(const Call& call) {
  check_rank_at_least(call.input(0), 3);
  return {scaled_and_shifted_by_channel(call, normalized(call, call.input(0), 2))};
}

Operands group_norm(const Call& call) {
  const Operand x = call.input(0);
  const auto groups = call.attribute<int64_t>("num_groups");
  if (groups < 1 || x.size(1) % groups != 0) {
    malformed("{} channels do not make {} groups", x.size(1), groups);
  }
  const Operand grouped =
      normalized(call, reshape(x, {x.size(0), groups, as_matrix(x.shape(), 1)[1] / groups}), 2);
  // Before opset 21, the scale and the bias were for each group.
  if (call.input(1).size() != x.size(1)) {
    return {reshape(scaled_and_shifted_by_channel(call, grouped), x.shape())};
  }
  return {scaled_and_shifted_by_channel(call, reshape(grouped, x.shape()))};
}

template <Op op>
Operands softmax(const Call& call) {
  const Operand x = call.input(0);
  if (call.opset >= 13) return {along_axis(op, x, call.axis(-1))};
  // Before opset 13 it covers the axis and all after it.
  const int64_t axis = call.axis(1);
  const Shape matrix = as_matrix(x.shape(), axis);
  if (matrix[1] == x.size(axis)) return {along_axis(op, x, axis)};
  return {reshape(along_axis(op, reshape(x, matrix), 1), x.shape())};
}

}  // namespace

OpTable normalization_ops() {
  return {
      {"BatchNormalization", batch_norm, 5, "epsilon momentum spatial training_mode"},
      {"GroupNormalization", group_norm, 3, "epsilon num_groups stash_type"},
      {"InstanceNormalization", instance_norm, 3, "epsilon"},
      {"LayerNormalization", layer_norm, 3, "axis epsilon stash_type"},
      {"LogSoftmax", softmax<Op::log_softmax>, 1, "axis"},
      {"RMSNormalization", rms_norm, 2, "axis epsilon stash_type"},
      {"Softmax", softmax<Op::softmax>, 1, "axis"},
  };
}

}  // namespace perfdiff::model::importer
