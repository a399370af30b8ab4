#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler_core/model/graph.h"
#include "compiler_core/model/onnx/folding_budget.h"

namespace perfdiff::model::importer {

class Builder;

// A value of the graph that is being built.
class Operand {
 public:
  Operand(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

  Builder& builder() const { return *builder_; }
  ValueId id() const { return id_; }
  DType dtype() const;
  Shape shape() const;
  int64_t rank() const { return std::ssize(shape()); }
  int64_t size() const { return element_count(shape()); }
  int64_t size(int64_t axis) const;  // checked; a negative axis counts from the end

 private:
  Builder* builder_;
  ValueId id_;
};

using Operands = std::vector<Operand>;

// Grows a Graph node by node, and folds each node whose result is known.
class Builder {
 public:
  explicit Builder(FoldingBudget budget) : budget_(budget) {}

  // For an op that fills or reads through a constant by itself.
  FoldingBudget& budget() { return budget_; }

  Operand input(const std::string& name, DType dtype, const Shape& shape);
  Operand constant(Tensor tensor);
  Operand fed_weights(Tensor tensor);

  // The provenance of the nodes that follow.
  void set_source(const Source& source) { source_ = source; }

  // The caller has checked that the operands' shapes fit the op, and worked out the result's.
  Operand emit(Op op, const Operands& inputs, DType dtype, const Shape& shape,
               Attributes attributes = {});

  // Whether its elements are known now, as those of fed weights are. An empty tensor counts, so no
  // node reads or writes one.
  bool is_constant(Operand operand) const;
  Tensor tensor_of(Operand constant);

  const Value& value(ValueId id) const { return graph_.values[id]; }

  // A value keeps the first name that it is given.
  void offer_name(Operand operand, const std::string& name);

  // `sources` are all the nodes of the file; those that left no node end up in `folded`.
  Graph finish(const Operands& outputs, const std::vector<std::string>& output_names,
               std::vector<Source> sources);

 private:
  // Why a value whose elements are known is not a constant of the graph.
  enum class Deferral {
    large_transpose,    // until something other than a matmul reads it
    quantized_weights,  // until something other than a conv, a matmul or a transpose reads it
    fed,                // it is, or comes from, weights that arrive at run time
  };

  struct Deferred {
    Deferral reason;
    Node node;
    std::optional<Tensor> elements;  // once they have been asked for
  };

  std::optional<Deferral> deferral_of(Op op, const Operands& inputs, const Value& result) const;
  bool is_deferred(Operand operand, Deferral reason) const;
  bool stays_deferred(Operand input, Op reader) const;
  void settle(Operand operand);
  void compute_deferred(ValueId wanted);
  Tensor computed(const Node& node, const Value& result);

  FoldingBudget budget_;
  Graph graph_;
  Source source_;
  std::map<ValueId, Deferred> deferred_;
};

}  // namespace perfdiff::model::importer
