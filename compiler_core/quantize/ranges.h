#pragma once

#include <map>
#include <set>

#include "compiler_core/compile.h"
#include "compiler_core/quantize/histogram.h"

namespace perfdiff::compiler {

// The range of each of `activations`, by the options' method. Throws InputError.
std::map<model::ValueId, ValueRange> calibrated_ranges(const model::Graph& graph,
                                                       const std::set<model::ValueId>& activations,
                                                       const CompileOptions& options);

}  // namespace perfdiff::compiler
