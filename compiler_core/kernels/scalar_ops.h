#pragma once

#include <vector>

#include "compiler_core/loop/builder.h"
#include "compiler_core/model/graph.h"

namespace perfdiff::compiler {

// An elementwise node, lane by lane. `operands` are variables or literals, so using one twice is
// free.
loop::Expr scalar_op(loop::Builder& builder, const model::Node& node,
                     const std::vector<loop::Expr>& operands, model::DType result_type);

loop::Expr dequantized(const loop::Expr& stored, const loop::Expr& scale,
                       const loop::Expr& zero_point);

}  // namespace perfdiff::compiler
