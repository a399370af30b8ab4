#pragma once

#include <memory>
#include <vector>

#include "compiler_core/codegen/kernel_set.h"
#include "compiler_core/lower.h"
#include "compiler_core/runtime/plan_parts.h"

namespace perfdiff::compiler {

KernelSet build_kernels(const std::vector<LoweredOp>& ops, const Target& target,
                        const std::optional<std::filesystem::path>& cache_folder);

// One entry for each stage of each op, in order.
std::vector<KernelEntry> link_kernels(const KernelSet& kernels, Linker& linker);

// Gives every storage its memory, packs the weights, and fills in the rest of `parts`.
void assemble(Program program, std::vector<LoweredOp> ops, const std::vector<KernelEntry>& entries,
              PlanParts& parts);

}  // namespace perfdiff::compiler
