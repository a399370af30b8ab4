#pragma once

#include "compiler_core/compile.h"
#include "compiler_core/passes/program.h"

namespace perfdiff::compiler {

// The passes, in order: all that is decided before implementations are chosen.
Program optimize(model::Graph graph, const CompileOptions& options);

}  // namespace perfdiff::compiler
