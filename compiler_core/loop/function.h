#pragma once

#include <string>
#include <variant>
#include <vector>

#include "compiler_core/loop/expr.h"

namespace perfdiff::loop {

struct Statement;
using Block = std::vector<Statement>;

enum class LoopKind {
  serial,
  parallel,  // only as a function's outermost loop, from 0 to Function::tasks
};

struct Loop {
  LoopKind kind;
  int variable;
  Expr begin;
  Expr end;
  Block body;
};

struct Branch {
  Expr condition;
  Block if_true;
  Block if_false;
};

struct Assign {
  int variable;
  Expr value;
};

struct Store {
  Buffer buffer;
  Expr index;
  int64_t lane_stride;
  Expr value;
};

// A hint: the address may lie outside the buffer.
struct Prefetch {
  Buffer buffer;
  Expr index;
};

struct Statement {
  std::variant<Loop, Branch, Assign, Store, Prefetch> form;
};

struct Declaration {
  std::string name;
  Type type;
};

// One parallel loop over flat buffers. Every shape is a constant in it.
struct Function {
  std::string name;
  std::vector<Declaration> buffers;
  std::vector<Declaration> variables;  // they live in registers
  int64_t tasks = 0;
  Block body;
};

// Complete: two functions with the same text are the same code. The kernel cache relies on that.
std::string function_text(const Function& function);

}  // namespace perfdiff::loop
