#include <cmath>

#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

// A vector is a row on the left and a column on the right, and that axis is not in the result.
Operand product_of(Operand left, Operand right) {
  const Operand product = matmul(left.rank() == 1 ? reshape(left, {1, left.size()}) : left,
                                 right.rank() == 1 ? reshape(right, {right.size(), 1}) : right);
  Integers added_axes;
  if (left.rank() == 1) added_axes.push_back(product.rank() - 2);
  if (right.rank() == 1) added_axes.push_back(product.rank() - 1);
  return reshape(product, without_axes(product.shape(), added_axes));
}

Operand last_axes_swapped(Operand x) {
  Integers axes = counting_to(x.rank());
  if (x.rank() >= 2) std::swap(axes[x.rank() - 2], axes[x.rank() - 1]);
  return transpose(x, axes);
}

Operands numpy_matmul(const Call& call) { return {product_of(call.input(0), call.input(1))}; }

Operands gemm(const Call& call) {
  const Operand left = call.flag("transA") ? last_axes_swapped(call.input(0)) : call.input(0);
  const Operand right = call.flag("transB") ? last_axes_swapped(call.input(1)) : call.input(1);
  if (right.rank() != 2) malformed("its B needs to be a matrix, not {}", shape_text(right.shape()));
  check_float(left);
  const Operand product = product_of(left, right) * call.real("alpha", 1);
  const float beta = call.real("beta", 1);
  if (!call.has_input(2) || beta == 0) return {product};
  check_broadcasts_to(call.input(2), product.shape());
  return {product + call.input(2) * beta};
}

// As [batch, heads, tokens, head size].
Operand by_heads(const Call& call, size_t index, const std::string& heads_key) {
  const Operand x = call.input(index);
  if (x.rank() == 4) return x;
  if (x.rank() != 3) malformed("it needs tensors of rank 3 or 4, not {}", shape_text(x.shape()));
  const auto heads = call.attribute<int64_t>(heads_key);
  if (heads < 1) malformed("'{}' is {}", heads_key, heads);
  return transpose(reshape(x, {x.size(0), x.size(1), heads, x.size(2) / heads}), {0, 2, 1, 3});
}

// In grouped-query attention, each head of keys and values serves a run of query heads.
Operand repeated_heads(Operand x, int64_t heads) {
  if (x.size(1) == heads) return x;
  if (x.size(1) == 0 || heads % x.size(1) != 0) {
    malformed("{} query heads cannot share {} key heads", heads, x.size(1));
  }
  const Operand spread = reshape(x, {x.size(0), x.size(1), 1, x.size(2), x.size(3)});
  return reshape(expand(spread, {heads / x.size(1), 1, 1}),
                 {x.size(0), heads, x.size(2), x.size(3)});
}

Operand masked(Operand scores, Operand mask) {
  check_broadcasts_to(mask, scores.shape());
  if (mask.dtype() != DType::boolean) return scores + mask;
  return elementwise(Op::where, {mask, scores, scalar_like(scores, -INFINITY)});
}

Operands attention(const Call& call) {
  for (size_t index = 4; index < call.operands.size(); ++index) {
    if (call.has_input(index)) unsupported("attention with a key-value cache");
  }
  if (call.real("softcap", 0) != 0) unsupported("attention with a softcap");
  const Operand queries = by_heads(call, 0, "q_num_heads");
  check_float(queries);
  const Operand keys = repeated_heads(by_heads(call, 1, "kv_num_heads"), queries.size(1));
  const Operand values = repeated_heads(by_heads(call, 2, "kv_num_heads"), queries.size(1));

  const float scale = call.real("scale", 1 / std::sqrt(static_cast<float>(queries.size(3))));
  Operand scores = matmul(queries, last_axes_swapped(keys)) * scale;
  if (call.has_input(3)) scores = masked(scores, call.input(3));
  if (call.flag("is_causal")) {
    scores = masked(scores,
                    triangle_mask(call.builder, {scores.size(2), scores.size(3)}, 0, Half::lower));
  }
  Operand weights = along_axis(Op::softmax, scores, 3);
  // A query whose keys are all masked gets weights of zero, where softmax gives NaN.
  if (call.has_input(3)) {
    const Operand is_number = elementwise(Op::equal, {weights, weights});
    weights = elementwise(Op::where, {is_number, weights, scalar_like(weights, 0)});
  }
  const Operand mixed = matmul(weights, values);
  if (call.input(0).rank() == 4) return {mixed};
  return {reshape(transpose(mixed, {0, 2, 1, 3}),
                  {mixed.size(0), mixed.size(2), mixed.size(1) * mixed.size(3)})};
}

}  // namespace

OpTable matrix_ops() {
  return {
      {"Attention", attention, 7,
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision"},
      {"Gemm", gemm, 3, "alpha beta transA transB"},
      {"MatMul", numpy_matmul, 2},
  };
}

}  // namespace perfdiff::model::importer
