#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler_core/model/graph.h"
#include "compiler_core/passes/view.h"

namespace perfdiff::compiler {

// What is timed as one op: a node, and elementwise nodes that are applied to each of its results
// while that is still in a register. Only the last node's output reaches memory.
struct FusedOp {
  model::Node anchor;
  std::vector<model::Node> epilogue;
  std::vector<model::Source> free_riders;  // the sources of views, which need no op of their own
  std::string name;                        // unique in the program

  // Set for a dequantize that its readers apply as they load, so that it needs no op.
  std::optional<Dequantization> on_load;

  model::ValueId output() const { return (epilogue.empty() ? anchor : epilogue.back()).output; }
};

std::vector<model::ValueId> epilogue_inputs(const FusedOp& op);  // those that come from memory
std::vector<model::ValueId> inputs_of(const FusedOp& op);        // the anchor's, then those
std::vector<model::Source> sources_of(const FusedOp& op);        // each once

enum class StorageKind {
  input,
  constant,
  fed,        // weights that arrive at run time
  packed,     // computed from constants, once, before the first run
  repacked,   // computed from fed weights on every call; a temporary too
  temporary,  // shares the arena with others that are not live at the same time
};

struct Storage {
  StorageKind kind = StorageKind::temporary;
  int64_t bytes = 0;
  std::optional<model::Tensor> content;  // of a constant, or of fed weights
  int origin = -1;  // for a rearrangement, the storage that it was first made from
};

// The graph after fusion and layout. An op whose anchor is a reshape is a copy between layouts.
struct Program {
  std::vector<model::Value> values;  // their constants have moved to `storages`
  std::vector<View> views;           // by value; with no storage inside an epilogue
  std::vector<Storage> storages;
  std::vector<FusedOp> ops;
  std::vector<model::ValueId> inputs;
  std::vector<model::ValueId> outputs;  // row-major

  bool is_constant(const View& view) const {
    return storages[view.storage].kind == StorageKind::constant;
  }
};

View add_storage(Program& program, StorageKind kind, DType dtype, const Shape& shape,
                 const Axes& order);
View add_constant_storage(Program& program, model::Tensor content,
                          StorageKind kind = StorageKind::constant);

std::string fused_text(const std::vector<model::Value>& values, const std::vector<FusedOp>& ops);
std::string program_text(const Program& program);

}  // namespace perfdiff::compiler
