#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

// The product of two of these, or of one and a size, still fits in 64 bits.
constexpr int64_t largest_window_setting = 1 << 20;

Integers window_setting(const Call& call, const std::string& key, int64_t length, int64_t least) {
  Integers values = call.has(key) ? call.attribute<Integers>(key) : Integers(length, least);
  check_length(values.size(), length, key);
  for (const int64_t value : values) {
    if (value < least || value > largest_window_setting)
      malformed("'{}' has the value {}", key, value);
  }
  return values;
}

// One spatial axis of a convolution or a pool.
struct Sliding {
  int64_t size;
  int64_t extent;  // of the dilated kernel
  int64_t stride;
  int64_t before;
  int64_t after;
};

void apply_auto_pad(const std::string& auto_pad, Sliding& axis) {
  if (auto_pad == "NOTSET") return;
  const int64_t last_start = (axis.size - 1) / axis.stride * axis.stride;
  const int64_t total =
      auto_pad == "VALID" ? 0 : std::max<int64_t>(last_start + axis.extent - axis.size, 0);
  axis.before = auto_pad == "SAME_LOWER" ? total - total / 2 : total / 2;
  axis.after = total - axis.before;
}

int64_t window_count(const Sliding& axis, bool rounds_up) {
  const int64_t padded = axis.before + axis.size + axis.after;
  const int64_t room = padded - axis.extent + (rounds_up ? axis.stride - 1 : 0);
  if (room < 0) {
    malformed("a window of {} does not fit a padded axis of size {}", axis.extent, padded);
  }
  const int64_t count = room / axis.stride + 1;
  const bool last_starts_in_padding = (count - 1) * axis.stride >= axis.before + axis.size;
  return rounds_up && last_starts_in_padding ? count - 1 : count;
}

struct Windows {
  Shape counts;
  Attributes attributes;  // strides, dilations, pads
};

Windows windows_of(const Call& call, const Shape& kernel, Op op) {
  const int64_t count = std::ssize(kernel);
  const Integers strides = window_setting(call, "strides", count, 1);
  const Integers dilations = window_setting(call, "dilations", count, 1);
  Integers pads = window_setting(call, "pads", 2 * count, 0);
  const std::string auto_pad =
      call.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  Shape counts;
  for (int64_t at = 0; at < count; ++at) {
    Sliding axis{call.input(0).size(2 + at), (kernel[at] - 1) * dilations[at] + 1, strides[at],
                 pads[at], pads[count + at]};
    if (axis.size == 0) unsupported("windows over an empty axis");
    apply_auto_pad(auto_pad, axis);
    if (op != Op::conv && std::max(axis.before, axis.after) >= axis.extent) {
      malformed("its pads must be smaller than its kernel");
    }
    pads[at] = axis.before;
    pads[count + at] = axis.after;
    counts.push_back(window_count(axis, call.flag("ceil_mode")));
  }
  return {counts, {{"strides", strides}, {"dilations", dilations}, {"pads", pads}}};
}

Operands conv(const Call& call) {
  const Operand x = call.input(0);
  const Operand weights = call.input(1);
  check_rank_at_least(x, 3);
  check_float(x);
  const int64_t group = call.integer("group", 1);
  if (weights.rank() != x.rank() || weights.size() == 0 || group < 1 ||
      weights.size(0) % group != 0 || weights.size(1) * group != x.size(1)) {
    malformed("weights of shape {} with group = {} do not fit an input of shape {}",
              shape_text(weights.shape()), group, shape_text(x.shape()));
  }
  const Shape kernel = sizes_between(weights.shape(), 2, weights.rank());
  if (call.has("kernel_shape") && call.attribute<Integers>("kernel_shape") != kernel) {
    malformed("'kernel_shape' contradicts weights of shape {}", shape_text(weights.shape()));
  }
  Operands inputs = {x, weights};
  if (call.has_input(2))
    check_has_shape(inputs.emplace_back(call.input(2)), {weights.size(0)}, "bias");
  check_same_type(inputs);

  Windows windows = windows_of(call, kernel, Op::conv);
  windows.attributes["group"] = group;
  return {call.builder.emit(Op::conv, inputs, x.dtype(),
                            joined({x.size(0), weights.size(0)}, windows.counts),
                            windows.attributes)};
}

template <Op op>
Operands pool(const Call& call) {
  const Operand x = call.input(0);
  check_rank_at_least(x, 3);
  call.required_attribute("kernel_shape");
  const Shape kernel = window_setting(call, "kernel_shape", x.rank() - 2, 1);
  check_shape(kernel);
  Windows windows = windows_of(call, kernel, op);
  windows.attributes["kernel_shape"] = kernel;
  if (op == Op::average_pool) {
    windows.attributes["count_include_pad"] = static_cast<int64_t>(call.flag("count_include_pad"));
  }
  return {call.builder.emit(op, {x}, x.dtype(), joined({x.size(0), x.size(1)}, windows.counts),
                            windows.attributes)};
}

template <Op op>
Operands global_pool(const Call& call) {
  const Operand x = call.input(0);
  check_rank_at_least(x, 3);
  return {reduce(op, x, axes_from(2, x.rank()))};
}

}  // namespace

OpTable window_ops() {
  return {
      {"AveragePool", pool<Op::average_pool>, 1,
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
      {"Conv", conv, 3, conv_attributes},
      {"GlobalAveragePool", global_pool<Op::reduce_mean>},
      {"GlobalMaxPool", global_pool<Op::reduce_max>},
      {"MaxPool", pool<Op::max_pool>, 1,
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
  };
}

}  // namespace perfdiff::model::importer
