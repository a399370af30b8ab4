#pragma once

#include "compiler_core/codegen/target.h"
#include "compiler_core/loop/expr.h"

namespace llvm {
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace perfdiff::compiler {

// One of the loop IR's integer dot products, in the target's instructions for it if it has any.
llvm::Value* emit_dot(llvm::IRBuilderBase& ir, const Target& target, loop::ExprKind kind,
                      llvm::Value* sum, llvm::Value* left, llvm::Value* right);

}  // namespace perfdiff::compiler
