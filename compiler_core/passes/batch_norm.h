#pragma once

#include "compiler_core/model/graph.h"

namespace perfdiff::compiler {

// Moves each constant batch norm that alone reads a convolution into that convolution's weights.
void fold_batch_norms(model::Graph& graph);

// Turns each batch norm into elementwise nodes, which fuse like any others.
void lower_batch_norms(model::Graph& graph);

}  // namespace perfdiff::compiler
