#include "collector/import/tvm/functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "collector/import/flops.h"
#include "collector/import/table/operators.h"
#include "collector/import/table/text.h"
#include "collector/import/vocabulary.h"
#include "collector/profile/limits.h"

namespace perfdiff::importers::tvm {
namespace {

using namespace table;

// The name is those of the operators, joined by the same underscores that they have themselves.
std::vector<SourceNode> operators_in(std::string_view function, std::string_view node) {
  constexpr size_t most_words = 4;
  std::vector<std::string> words = words_of(without_module(function));
  // Not an operator here, but how a convolution is done.
  if (has(function, "conv2d_gemm")) std::erase(words, "gemm");
  // Relax numbers its operators: "fused_conv2d3_add9".
  for (std::string& word : words) word.erase(word.find_last_not_of("0123456789") + 1);
  std::vector<SourceNode> sources;
  for (size_t start = 0; start < words.size();) {
    size_t count = std::min(most_words, words.size() - start);
    for (; count > 0; --count) {
      const auto first = words.begin() + static_cast<std::ptrdiff_t>(start);
      std::string type = operator_named(fmt::to_string(fmt::join(first, first + count, "_")));
      if (type.empty()) continue;
      sources.push_back({std::string(node), std::move(type)});
      break;
    }
    start += std::max<size_t>(count, 1);
  }
  return sources;
}

void describe_function(Op& op) {
  if (has(op.type, "weight_transform") && !has(op.type, "without_weight_transform")) {
    op.kind = OpKind::reorder;
    return;
  }
  std::vector<SourceNode> sources = operators_in(op.type, op.name);
  const auto is = [](std::string_view type) {
    return [type](const SourceNode& source) { return source.op_type == type; };
  };
  if (std::erase_if(sources, is("Reorder")) > 0) op.kind = OpKind::reorder;
  // Quantizing is spelled out as arithmetic, and ends in a cast.
  if (std::ranges::any_of(sources, is("Round")) && sources.back().op_type == "Cast") {
    sources.back().op_type = "QuantizeLinear";
    std::ranges::rotate(sources, sources.end() - 1);
  }
  set_sources(op, std::move(sources));
}

}  // namespace

std::string_view without_module(std::string_view function) {
  const std::string_view mark = first_held(function, "fused_|fuse_");
  return mark.empty() ? function : after(function, mark);
}

std::string_view library_in(std::string_view text) {
  return first_held(text, "cudnn|cublas|cutlass|tensorrt|miopen|rocblas|dnnl|mkl|cblas|nnpack");
}

TimedOp call_of(std::string_view node, std::string_view function, double us) {
  TimedOp call{.op = {.name = std::string(node), .type = std::string(function)}, .us = us};
  if (!has_any(function, "vm.builtin.|VM::")) describe_function(call.op);
  if (has(function, "winograd") && call.op.kind == OpKind::conv)
    call.choice.implementation = "winograd";
  if (const std::string_view library = library_in(function); !library.empty())
    call.choice = {.implementation = std::string(library), .schedule_source = "library"};
  return call;
}

Operand tensor_in(std::string_view layout, std::vector<int64_t> shape, std::string_view dtype) {
  check_shape(shape);
  Operand operand{.shape = std::move(shape), .dtype = std::string(dtype_named(dtype))};
  std::string axes = lowered(layout);
  std::erase_if(axes, [](char c) { return c >= '0' && c <= '9'; });
  if (axes.empty() || axes.size() != operand.shape.size()) return operand;
  // An axis in lower case is a block of the one in upper case.
  std::vector<int64_t> ordered;
  for (const char axis : std::string_view("nocidhw")) {
    if (axes.find(axis) == std::string::npos) continue;
    ordered.push_back(1);
    for (size_t i = 0; i < axes.size(); ++i)
      ordered.back() *= axes[i] == axis ? operand.shape[i] : 1;
  }
  operand.layout = ordered.size() < axes.size() ? "blocked"
                   : axes.ends_with('w')        ? "row-major"
                                                : "channels-last";
  if (ordered != operand.shape) operand.reported_shape = std::exchange(operand.shape, ordered);
  return operand;
}

Operand data_of(const Op& op, std::string_view layout, std::vector<int64_t> shape,
                std::string_view dtype) {
  const bool is_of_images = op.kind == OpKind::reorder || has_any(op.type, "2d|layout_transform");
  if (shape.size() == 5 && is_of_images && !has(op.type, "3d")) layout = "NCHWc";
  return tensor_in(layout, std::move(shape), dtype);
}

Operand filters_in(std::string_view layout, std::vector<int64_t> shape, std::string_view dtype) {
  if (layout.empty() && shape.size() == 6) layout = "OIHWio";
  if (layout.empty() && shape.size() == 7) layout = "OIHWioi";
  return tensor_in(layout, std::move(shape), dtype);
}

void add_derived_facts(Op& op) {
  if (op.inputs.size() < 2 || op.outputs.empty() || op.sources.empty()) return;
  const std::vector<int64_t>& data = op.inputs[0].shape;
  const std::vector<int64_t>& weights = op.inputs[1].shape;
  const std::vector<int64_t>& output = op.outputs[0].shape;
  if (data.size() < 2 || weights.size() < 2 || output.size() < 2) return;
  if (op.kind == OpKind::matmul) op.flops = flops_of(op);
  // The sizes agree only if the axes are in ONNX's order, and the weights are not transformed.
  if (op.sources.front().op_type != "Conv" || has(op.type, "winograd") ||
      weights.size() != data.size() || weights[0] != output[1] || weights[1] == 0 ||
      data[1] % weights[1] != 0)
    return;
  op.attributes["group"] = std::to_string(data[1] / weights[1]);
  op.attributes["kernel_shape"] = attribute_text({weights.begin() + 2, weights.end()});
  op.flops = flops_of(op);
}

}  // namespace perfdiff::importers::tvm
