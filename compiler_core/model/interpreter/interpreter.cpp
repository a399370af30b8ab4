#include "compiler_core/model/interpreter/interpreter.h"

#include "compiler_core/model/convert.h"
#include "compiler_core/model/interpreter/ops.h"

namespace perfdiff::model {

Tensor evaluate(const Node& node, const std::vector<Tensor>& inputs, const Value& result) {
  const interpreter::Call call{node, inputs, result};
  if (element_count(result.shape) == 0) return call.new_result();
  switch (node.op) {
    case Op::cast: return converted(inputs[0], result.dtype);
    case Op::quantize: return quantize(call);
    case Op::dequantize: return dequantize(call);
    case Op::reshape: return inputs[0].reshaped(result.shape);
    case Op::transpose: return transpose(call);
    case Op::slice: return slice(call);
    case Op::expand: return expand(call);
    case Op::concat: return concat(call);
    case Op::gather: return gather(call);
    case Op::pad: return pad(call);
    case Op::resize: return resize(call);
    case Op::conv: return conv(call);
    case Op::max_pool:
    case Op::average_pool: return pool(call);
    case Op::matmul: return matmul(call);
    case Op::batch_norm: return batch_norm(call);
    case Op::layer_norm: return layer_norm(call);
    case Op::softmax:
    case Op::log_softmax: return softmax(call);
    default: return is_reduction(node.op) ? reduce(call) : elementwise(call);
  }
}

std::vector<Tensor> interpret(const Graph& graph, const std::vector<Tensor>& inputs) {
  if (inputs.size() != graph.inputs.size()) throw std::logic_error("wrong number of inputs");
  std::vector<std::optional<Tensor>> tensors;
  tensors.reserve(graph.values.size());
  for (const Value& value : graph.values) tensors.push_back(value.constant);
  for (const auto& [id, weights] : graph.fed_weights) tensors[id] = weights;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Value& value = graph.values[graph.inputs[index]];
    if (inputs[index].dtype() != value.dtype || inputs[index].shape() != value.shape) {
      throw std::logic_error("wrong type or shape for input " + value.name);
    }
    tensors[graph.inputs[index]] = inputs[index];
  }

  const auto tensors_of = [&](const std::vector<ValueId>& ids) {
    std::vector<Tensor> found;
    found.reserve(ids.size());
    for (const ValueId id : ids) found.push_back(tensors[id].value());
    return found;
  };
  for (const Node& node : graph.nodes) {
    tensors[node.output] = evaluate(node, tensors_of(node.inputs), graph.values[node.output]);
  }
  return tensors_of(graph.outputs);
}

}  // namespace perfdiff::model
