#pragma once

#include "compiler_core/model/graph.h"

namespace perfdiff::compiler {

// Moves each spatial padding with zeros that only a convolution reads into that convolution.
void fold_pads(model::Graph& graph);

}  // namespace perfdiff::compiler
