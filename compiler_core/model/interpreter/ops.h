#pragma once

#include <vector>

#include "compiler_core/model/graph.h"

// The interpreter's ops, by family. Floats are computed in double precision and rounded once.
namespace perfdiff::model::interpreter {

struct Call {
  const Node& node;
  const std::vector<Tensor>& inputs;
  const Value& result;

  Tensor new_result() const { return {result.dtype, result.shape}; }
};

// elementwise.cpp. Integers wrap on overflow, and dividing one by zero gives 0.
Tensor elementwise(const Call& call);
double real_result(const Node& node, Op op, double x, double y);
int64_t integer_result(Op op, int64_t x, int64_t y);

// movement.cpp
Tensor transpose(const Call& call);
Tensor slice(const Call& call);
Tensor expand(const Call& call);
Tensor concat(const Call& call);
Tensor gather(const Call& call);
Tensor pad(const Call& call);
Tensor resize(const Call& call);

// quantization.cpp. These compute in single precision, on which ONNX's rounding depends.
Tensor quantize(const Call& call);
Tensor dequantize(const Call& call);
// An operand of a conv or a matmul as f64, less its zero point if it is an integer.
Tensor factor_of(const Call& call, size_t index);

// windows.cpp
Tensor conv(const Call& call);
Tensor pool(const Call& call);

// reductions.cpp
Tensor matmul(const Call& call);
Tensor batch_norm(const Call& call);
Tensor layer_norm(const Call& call);
Tensor softmax(const Call& call);
Tensor reduce(const Call& call);

}  // namespace perfdiff::model::interpreter
