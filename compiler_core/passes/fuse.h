#pragma once

#include <vector>

#include "compiler_core/passes/program.h"

namespace perfdiff::compiler {

// How far fusion may go.
struct FusionRules {
  bool across_sources = true;  // off, it only puts back together what the importer took apart
  bool conversions = true;     // off, each quantize and dequantize is an op of its own
};

// Gives every node to exactly one op. The ops are in an order in which they can run.
std::vector<FusedOp> fuse_epilogues(const model::Graph& graph, FusionRules rules = {});

}  // namespace perfdiff::compiler
