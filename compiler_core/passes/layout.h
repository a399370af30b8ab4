#pragma once

#include <vector>

#include "compiler_core/passes/program.h"

namespace perfdiff::compiler {

// Gives every value a place in memory. Convolutions, pools and resizes work channels-last, and the
// ops between them follow. Views cost nothing. A copy is added only where strides cannot express a
// reshape, where an op needs its channels side by side, and where an output is not row-major.
// Without `keep_channels_last`, each result is copied back to row-major order at once.
Program assign_layouts(model::Graph graph, std::vector<FusedOp> ops,
                       bool keep_channels_last = true);

}  // namespace perfdiff::compiler
