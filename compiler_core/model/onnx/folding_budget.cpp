#include "compiler_core/model/onnx/folding_budget.h"

#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/shapes.h"

namespace perfdiff::model::importer {
namespace {

// The terms of each element of the result, where an op reads its inputs many times over.
int64_t terms_of(const Node& node, const std::vector<Tensor>& inputs) {
  switch (node.op) {
    case Op::matmul: return inputs[0].shape().back();
    case Op::conv: return inputs[1].size() / inputs[1].shape()[0];
    case Op::max_pool:
    case Op::average_pool: return element_count(node.integers("kernel_shape"));
    default: return 0;
  }
}

}  // namespace

void FoldingBudget::allow_for_weights(int64_t weight_bytes) {
  bytes_ += weight_bytes * limits::folded_bytes_per_weight_byte;
  steps_ += weight_bytes * limits::folding_steps_per_weight_byte;
}

void FoldingBudget::pay_steps(int64_t count, int64_t steps_each) {
  if (steps_each > 0 && count > steps_ / steps_each) {
    unsupported("constants that take this long to compute");
  }
  steps_ -= count * steps_each;
}

void FoldingBudget::pay_to_read(const Tensor& tensor) { pay_steps(tensor.size(), 1); }

void FoldingBudget::pay_to_fill(DType dtype, const Shape& shape) {
  check_shape(shape);
  if (element_count(shape) > limits::folded_elements) {
    unsupported("computing a constant as large as {}", shape_text(shape));
  }
  bytes_ -= element_count(shape) * size_of(dtype);
  if (bytes_ < 0) unsupported("constants that take this much memory to compute");
  pay_steps(element_count(shape), 1);
}

void FoldingBudget::pay_to_evaluate(const Node& node, const std::vector<Tensor>& inputs,
                                    const Value& result) {
  if (node.op == Op::reshape) return;
  pay_to_fill(result.dtype, result.shape);
  if (node.op == Op::slice || node.op == Op::gather) return;
  for (const Tensor& input : inputs) pay_to_read(input);
  pay_steps(element_count(result.shape), terms_of(node, inputs));
  if (node.op != Op::resize) return;
  // It goes one axis at a time, so it can grow along one before it shrinks along another.
  Shape between = inputs[0].shape();
  for (size_t axis = 0; axis < between.size(); ++axis) {
    if (std::exchange(between[axis], result.shape[axis]) == result.shape[axis]) continue;
    pay_to_fill(DType::f64, between);
  }
}

}  // namespace perfdiff::model::importer
