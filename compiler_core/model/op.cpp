#include "compiler_core/model/op.h"

#include <stdexcept>

namespace perfdiff::model {

std::string_view name_of(Op op) {
  switch (op) {
    case Op::abs: return "abs";
    case Op::ceil: return "ceil";
    case Op::cos: return "cos";
    case Op::elu: return "elu";
    case Op::erf: return "erf";
    case Op::exp: return "exp";
    case Op::floor: return "floor";
    case Op::hard_sigmoid: return "hard_sigmoid";
    case Op::leaky_relu: return "leaky_relu";
    case Op::log: return "log";
    case Op::logical_not: return "logical_not";
    case Op::neg: return "neg";
    case Op::relu: return "relu";
    case Op::round: return "round";
    case Op::sigmoid: return "sigmoid";
    case Op::sign: return "sign";
    case Op::sin: return "sin";
    case Op::softplus: return "softplus";
    case Op::sqrt: return "sqrt";
    case Op::tanh: return "tanh";
    case Op::cast: return "cast";
    case Op::add: return "add";
    case Op::sub: return "sub";
    case Op::mul: return "mul";
    case Op::div: return "div";
    case Op::pow: return "pow";
    case Op::max: return "max";
    case Op::min: return "min";
    case Op::prelu: return "prelu";
    case Op::equal: return "equal";
    case Op::less: return "less";
    case Op::less_or_equal: return "less_or_equal";
    case Op::logical_and: return "logical_and";
    case Op::logical_or: return "logical_or";
    case Op::logical_xor: return "logical_xor";
    case Op::where: return "where";
    case Op::quantize: return "quantize";
    case Op::dequantize: return "dequantize";
    case Op::reshape: return "reshape";
    case Op::transpose: return "transpose";
    case Op::slice: return "slice";
    case Op::expand: return "expand";
    case Op::concat: return "concat";
    case Op::gather: return "gather";
    case Op::pad: return "pad";
    case Op::resize: return "resize";
    case Op::conv: return "conv";
    case Op::max_pool: return "max_pool";
    case Op::average_pool: return "average_pool";
    case Op::matmul: return "matmul";
    case Op::batch_norm: return "batch_norm";
    case Op::layer_norm: return "layer_norm";
    case Op::softmax: return "softmax";
    case Op::log_softmax: return "log_softmax";
    case Op::reduce_sum: return "reduce_sum";
    case Op::reduce_mean: return "reduce_mean";
    case Op::reduce_max: return "reduce_max";
    case Op::reduce_min: return "reduce_min";
    case Op::reduce_prod: return "reduce_prod";
  }
  throw std::logic_error("unknown op");
}

}  // namespace perfdiff::model
