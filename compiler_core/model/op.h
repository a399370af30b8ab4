#pragma once

#include <string_view>

namespace perfdiff::model {

// The graph's operators. The importer rewrites every supported ONNX operator, of every opset, into
// these, so nothing after it knows about opsets, defaults, negative axes or shape inputs. Each has
// one output, and means what its ONNX namesake means. Listed attributes are always present.
enum class Op {
  // Elementwise, with NumPy broadcasting.
  abs,
  ceil,
  cos,
  elu,  // alpha
  erf,
  exp,
  floor,
  hard_sigmoid,  // alpha, beta
  leaky_relu,    // alpha
  log,
  logical_not,
  neg,
  relu,
  round,
  sigmoid,
  sign,
  sin,
  softplus,
  sqrt,
  tanh,
  cast,  // to the output's type
  add,
  sub,
  mul,
  div,
  pow,
  max,
  min,
  prelu,
  equal,
  less,
  less_or_equal,
  logical_and,
  logical_or,
  logical_xor,
  where,
  quantize,    // (x, scale, zero point), to the zero point's type, i8 or u8
  dequantize,  // (x, scale, zero point)

  // Views: the same elements under other indexes. The output's shape says the rest.
  reshape,
  transpose,  // perm
  slice,      // starts, steps: one for every axis, starts within range, steps of either sign
  expand,

  // Data movement.
  concat,  // axis
  gather,  // (data, indexes); axis. Indexes may be negative.
  pad,     // (data, scalar value); pads: befores then afters, none negative; mode: constant,
           // reflect, edge or wrap
  resize,  // read through resize_taps()

  // A conv or matmul may take two operands of i8 or u8, and no bias. It then has data_zero_point
  // and weights_zero_point, pads with the first, and gives the exact integer sum as f32. A max_pool
  // may take i8 or u8 too.

  // Windows over the axes after batch and channel, of any number. pads: befores then afters.
  conv,          // (data, weights[, bias]); strides, dilations, pads, group
  max_pool,      // kernel_shape, strides, dilations, pads. Under ceil_mode, which shows only in the
                 // output's shape, the last window overhangs the padding.
  average_pool,  // as max_pool, and count_include_pad. An overhang never counts.

  matmul,       // both of rank 2 or more, with the leading axes broadcast
  batch_norm,   // (data, scale, bias, mean, variance); epsilon
  layer_norm,   // (data); axis, epsilon. Over `axis` and all after it, with no scale or bias.
  softmax,      // axis
  log_softmax,  // axis

  // axes, sorted. Reduced axes stay, with size 1.
  reduce_sum,
  reduce_mean,
  reduce_max,
  reduce_min,
  reduce_prod,
};

std::string_view name_of(Op op);  // as spelled above

constexpr bool is_elementwise(Op op) { return op <= Op::dequantize; }
constexpr bool is_view(Op op) { return op >= Op::reshape && op <= Op::expand; }
constexpr bool is_reduction(Op op) { return op >= Op::reduce_sum; }

}  // namespace perfdiff::model
