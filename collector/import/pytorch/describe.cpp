#include "collector/import/pytorch/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/import/flops.h"
#include "collector/import/pytorch/arguments.h"
#include "collector/import/pytorch/operators.h"
#include "collector/import/vocabulary.h"
#include "collector/profile/limits.h"

namespace perfdiff::importers::pytorch {
namespace {

using chrome::Event;
using chrome::Events;
using Sizes = std::vector<int64_t>;

void set_list(Op& op, const std::string& attribute, std::span<const int64_t> values) {
  op.attributes[attribute] = fmt::to_string(fmt::join(values, ","));
}

void set_main_type(Op& op, std::string_view type) {
  op.sources.front().op_type = type;
  op.kind = kind_of_operator(type);
}

// One value stands for all the axes.
Sizes for_each_axis(Sizes values, size_t axes) {
  if (values.size() == 1) values.resize(axes, values.front());
  return values.size() == axes ? values : Sizes();
}

// Under autocast the op is called with floats, and the op within it with the type that it runs in.
void take_types(const Arguments& inner, size_t first, Op& op) {
  const std::vector<Operand> tensors = inner.tensors();
  for (size_t i = 0; i < 2 && first + i < tensors.size(); ++i) {
    op.inputs[i].dtype = tensors[first + i].dtype;
  }
}

// `convolution` are the arguments of aten::convolution.
void add_geometry(const Arguments& convolution, Op& op) {
  const Sizes& weights = op.inputs[1].shape;
  const size_t axes = weights.size() - 2;
  const Sizes strides = for_each_axis(convolution.numbers_at(3), axes);
  Sizes pads = for_each_axis(convolution.numbers_at(4), axes);
  const Sizes dilations = for_each_axis(convolution.numbers_at(5), axes);
  if (strides.empty() || pads.empty() || dilations.empty()) return;
  set_list(op, "strides", strides);
  set_list(op, "dilations", dilations);
  op.attributes["pads"] = fmt::format("{0},{0}", fmt::join(pads, ","));

  const std::vector<Operand> tensors = convolution.tensors();
  if (op.sources.front().op_type != "Conv" || tensors.empty() ||
      tensors[0].shape.size() != weights.size() || std::ranges::min(strides) < 1) {
    return;
  }
  Sizes output = tensors[0].shape;
  output[1] = weights[0];
  for (size_t axis = 0; axis < axes; ++axis) {
    check_shape({{dilations[axis], weights[axis + 2], pads[axis]}});
    const int64_t reach = dilations[axis] * (weights[axis + 2] - 1) + 1;
    output[axis + 2] = (output[axis + 2] + 2 * pads[axis] - reach) / strides[axis] + 1;
  }
  op.outputs = {{.shape = output, .dtype = op.inputs[0].dtype}};
  op.flops = flops_of(op);
}

void describe_convolution(const Events& events, Call call, Op& op) {
  if (op.inputs.size() < 2 || op.inputs[1].shape.size() < 3) return;
  const Sizes& data = op.inputs[0].shape;
  const Sizes& weights = op.inputs[1].shape;
  set_list(op, "kernel_shape", std::span(weights).subspan(2));
  if (const Event* inner = first_named(events, call, {"aten::convolution", "aten::_convolution"})) {
    const Arguments convolution(events, *inner);
    if (convolution.numbers_at(6) == Sizes{1}) set_main_type(op, "ConvTranspose");
    if (const Sizes groups = convolution.numbers_at(8); !groups.empty())
      set_list(op, "group", groups);
    take_types(convolution, 0, op);
    add_geometry(convolution, op);
  }
  if (op.sources.front().op_type == "Conv" && data.size() == weights.size() && weights[1] > 0) {
    op.attributes.try_emplace("group", std::to_string(data[1] / weights[1]));
  }
}

// PyTorch names the back end that it chose by calling an op of that name.
std::string convolution_back_end(const Events& events, Call call) {
  for (const Event* event : call) {
    const std::string& name = events.name_of(*event);
    for (const char* back_end : {"mkldnn_conv", "slow_conv", "nnpack_spatial", "depthwise"}) {
      if (name.find(back_end) != std::string::npos) return name.substr(name.rfind(':') + 1);
    }
  }
  return "";
}

void add_product_size(bool is_transposed, Op& op) {
  const Sizes& left = op.inputs[0].shape;
  const Sizes& right = op.inputs[1].shape;
  if (left.empty() || right.size() < 2 || right.size() > std::max<size_t>(left.size(), 2) ||
      left.back() != right.rbegin()[is_transposed ? 0 : 1]) {
    return;
  }
  Sizes output = left;
  output.back() = right.rbegin()[is_transposed ? 1 : 0];
  for (size_t back = 2; back < right.size(); ++back) {
    output.rbegin()[back] = std::max(output.rbegin()[back], right.rbegin()[back]);
  }
  op.outputs = {{.shape = output, .dtype = op.inputs[0].dtype}};
  op.flops = flops_of(op);
}

bool takes_bias_first(std::string_view name) {
  return name.find("addmm") != std::string_view::npos || name == "aten::baddbmm";
}

void describe_product(const Events& events, Call call, Op& op) {
  if (op.inputs.size() < 2) return;
  if (takes_bias_first(op.name)) std::ranges::rotate(op.inputs, op.inputs.begin() + 1);
  if (const Event* inner = first_named(events, call, {"aten::addmm", "aten::mm", "aten::bmm"})) {
    take_types(Arguments(events, *inner), takes_bias_first(events.name_of(*inner)) ? 1 : 0, op);
  }
  const bool is_linear = op.name.find("linear") != std::string::npos;
  if (is_linear) op.attributes["transB"] = "1";
  add_product_size(is_linear, op);
}

// The last tensor that the op itself allocated, of those with its input's rank and batch.
Sizes allocated_output(const Events& events, Call call, const Sizes& input) {
  Sizes output;
  int64_t inner_end_ns = 0;
  for (const Event* event : call.subspan(1)) {
    if (event->span.start_ns < inner_end_ns) continue;
    inner_end_ns = end_of(event->span);
    if (events.name_of(*event) != "aten::_empty_affine_quantized") continue;
    const Sizes sizes = Arguments(events, *event).numbers_at(0);
    if (sizes.size() == input.size() && sizes.size() > 1 && sizes[0] == input[0]) output = sizes;
  }
  return output;
}

// Its weights and attributes are in a packed object, of which the trace shows nothing.
void describe_packed(const Events& events, Call call, Op& op) {
  if (op.inputs.empty()) return;
  const Operand data = op.inputs.front();
  Operand weights{.dtype = op.name.ends_with("fp16") ? "f16" : "i8",
                  .constant = true,
                  .is_weights = true,
                  .is_inferred = true};
  if (const Sizes output = allocated_output(events, call, data.shape); !output.empty()) {
    op.outputs = {{.shape = output, .dtype = data.dtype}};
    if (op.kind == OpKind::matmul) {
      weights.shape = {output.back(), data.shape.back()};
      op.attributes["transB"] = "1";
    }
  }
  op.inputs.insert(op.inputs.begin() + 1, std::move(weights));
  op.flops = flops_of(op);
}

// PyTorch lists a pair for each axis, from the last one back.
void describe_pad(const Sizes& pairs, Op& op) {
  if (op.inputs.empty() || pairs.empty() || pairs.size() > 2 * op.inputs[0].shape.size()) return;
  Sizes output = op.inputs[0].shape;
  Sizes pads(2 * output.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    const size_t axis = output.size() - 1 - i / 2;
    check_shape({{pairs[i]}});
    pads[axis + i % 2 * output.size()] = pairs[i];
    output[axis] += pairs[i];
  }
  set_list(op, "pads", pads);
  op.outputs = {{.shape = output, .dtype = op.inputs[0].dtype}};
}

// `to`, `contiguous` and the like do whatever their copy does, if they make one.
void describe_copy(const Events& events, Call call, Op& op) {
  const Event* copy = first_named(events, call, {"aten::copy_"});
  if (copy == nullptr) return;
  const std::vector<Operand> tensors = Arguments(events, *copy).tensors();
  const bool is_known = tensors.size() >= 2;
  if (is_known) {
    op.outputs = {tensors[0]};
    if (copy == call.front()) op.inputs = {tensors[1]};
  }
  if (is_known && tensors[0].dtype != tensors[1].dtype) {
    set_main_type(op, "Cast");
  } else if (op.name == "aten::contiguous" || op.sources.front().op_type == "Reshape" ||
             (is_known && tensors[0].layout != tensors[1].layout)) {
    set_main_type(op, "Reorder");
  }
}

}  // namespace

const Event* first_named(const Events& events, Call call,
                         std::initializer_list<std::string_view> names) {
  const auto found = std::ranges::find_if(call, [&](const Event* event) {
    return std::ranges::find(names, events.name_of(*event)) != names.end();
  });
  return found == call.end() ? nullptr : *found;
}

void describe_by_name(Op& op) {
  if (!names_an_op(op.name)) return;
  op.type = op.name;
  for (const std::string_view type : onnx_types_of(op.name)) {
    op.sources.push_back({op.name, std::string(type)});
  }
  if (!op.sources.empty()) op.kind = kind_of_operator(op.sources.front().op_type);
}

void describe_call(const Events& events, Call call, Op& op, Choice& choice) {
  const Arguments arguments(events, *call.front());
  op.inputs = arguments.tensors();
  describe_by_name(op);
  if (op.sources.empty()) return;
  const std::string type = op.sources.front().op_type;
  if (op.name.starts_with("quantized::") && (op.kind == OpKind::conv || type == "Gemm")) {
    describe_packed(events, call, op);
  } else if (op.kind == OpKind::conv) {
    describe_convolution(events, call, op);
    if (op.device == "cpu") choice.implementation = convolution_back_end(events, call);
  } else if (type == "Gemm" || type == "MatMul") {
    describe_product(events, call, op);
  } else if (type == "Pad") {
    describe_pad(arguments.numbers_at(1), op);
  } else if (type == "Identity" || type == "Reshape") {
    describe_copy(events, call, op);
  }
}

}  // namespace perfdiff::importers::pytorch
