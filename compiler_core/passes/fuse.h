#pragma once

#include <vector>

#include "compiler_core/passes/program.h"

namespace perfdiff::compiler {

enum class FusionScope {
  within_source,  // only puts back together what the importer took apart, such as a Gemm
  whole_graph,
};

// Gives every node to exactly one op. The ops are in an order in which they can run.
std::vector<FusedOp> fuse_epilogues(const model::Graph& graph, FusionScope scope);

}  // namespace perfdiff::compiler
