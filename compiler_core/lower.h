#pragma once

#include <vector>

#include "compiler_core/kernels/stage.h"
#include "compiler_core/runtime/op_record.h"
#include "compiler_core/select/select.h"

namespace perfdiff::compiler {

struct LoweredOp {
  OpRecord record;
  std::vector<Stage> stages;
  std::vector<int> input_storages;  // by input of the record; empty for a repacking
};

// Writes every op as loop IR. One whose weights arrive at run time becomes two, the first repacking
// them. Workspaces and tables are added to the program's storages.
std::vector<LoweredOp> lower(Program& program, const std::vector<Selection>& selections,
                             const Target& target);

OperandRecord describe_operand(const Program& program, model::ValueId value);

}  // namespace perfdiff::compiler
