#pragma once

#include <limits>
#include <string_view>
#include <vector>

#include "compiler_core/model/onnx/call.h"

namespace perfdiff::model::importer {

// How one ONNX op becomes canonical ones.
struct OpImporter {
  std::string_view op_type;
  // Gives the node's outputs from the first on. It leaves out those that are not supported.
  Operands (*import)(const Call&);
  size_t most_inputs = 1;
  // Those that it reads or can ignore, with spaces between. Any other could change the op's
  // meaning, as those of the earliest opsets did and those of future ones may, so it is refused.
  std::string_view attributes;
};

using OpTable = std::vector<OpImporter>;

constexpr size_t any_number = std::numeric_limits<size_t>::max();

constexpr std::string_view conv_attributes = "auto_pad dilations group kernel_shape pads strides";

// One family a file, named ops_FAMILY.cpp.
OpTable activation_ops();
OpTable arithmetic_ops();
OpTable constant_ops();
OpTable indexing_ops();
OpTable matrix_ops();
OpTable normalization_ops();
OpTable quantization_ops();
OpTable reduction_ops();
OpTable reshaping_ops();
OpTable resizing_ops();
OpTable window_ops();

// The one op that is in no family: importing it is importing one of its branches.
constexpr std::string_view branching_op = "If";

bool is_supported_op(std::string_view op_type);

Operands import_op(const Call& call);

// For an ONNX op that is a canonical elementwise op under another name.
template <Op op>
Operands unary(const Call& call) {
  return {elementwise(op, {call.input(0)})};
}

}  // namespace perfdiff::model::importer
