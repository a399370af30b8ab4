#pragma once

#include <vector>

#include "compiler_core/kernels/stage.h"
#include "compiler_core/runtime/op_record.h"
#include "compiler_core/select/select.h"

namespace perfdiff::compiler {

struct LoweredOp {
  OpRecord record;
  std::vector<Stage> stages;
};

// Writes every op as loop IR. Workspaces and tables are added to the program's storages.
std::vector<LoweredOp> lower(Program& program, const std::vector<Selection>& selections,
                             const Target& target);

OperandRecord describe_operand(const Program& program, model::ValueId value);

}  // namespace perfdiff::compiler
