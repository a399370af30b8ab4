#pragma once

#include "compiler_core/quantize/rewriter.h"

namespace perfdiff::compiler {

// Writes a conv or a matmul of two dequantized operands as the integer op, a mul by their scales
// and an add of the bias. Returns false, having written nothing, if the layer must stay float.
bool write_integer_layer(Rewriter& rewriter, const model::Node& layer);

}  // namespace perfdiff::compiler
