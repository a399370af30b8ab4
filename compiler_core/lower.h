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

// Writes one op as loop IR. Its workspaces and tables are added to the program's storages.
LoweredOp lower_op(Program& program, const FusedOp& op, const Selection& selection,
                   const Target& target);

// Selects and lowers every op, and makes their names unique.
std::vector<LoweredOp> lower(Program& program, const Policy& policy, const Target& target);

OperandRecord describe_operand(const Program& program, model::ValueId value);

}  // namespace perfdiff::compiler
