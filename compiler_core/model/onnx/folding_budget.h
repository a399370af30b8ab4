#pragma once

#include "compiler_core/model/graph.h"
#include "compiler_core/model/limits.h"

namespace perfdiff::model::importer {

// What computing a model's constants may still take. A few nodes can ask for any amount, so each
// piece of work is paid for before it is done. Overspending throws a ModelFault.
class FoldingBudget {
 public:
  FoldingBudget() = default;
  FoldingBudget(int64_t bytes, int64_t steps) : bytes_(bytes), steps_(steps) {}

  void allow_for_weights(int64_t weight_bytes);

  void pay_to_read(const Tensor& tensor);
  void pay_to_fill(DType dtype, const Shape& shape);
  void pay_to_evaluate(const Node& node, const std::vector<Tensor>& inputs, const Value& result);

 private:
  void pay_steps(int64_t count, int64_t steps_each);

  int64_t bytes_ = limits::folded_bytes;
  int64_t steps_ = limits::folding_steps;
};

}  // namespace perfdiff::model::importer
