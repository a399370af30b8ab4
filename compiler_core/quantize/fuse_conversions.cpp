#include <set>

#include "compiler_core/passes/fold_pads.h"
#include "compiler_core/quantize/conversion.h"
#include "compiler_core/quantize/integer_layer.h"
#include "compiler_core/quantize/quantize.h"

namespace perfdiff::compiler {
namespace {

using model::Graph;
using model::Node;
using model::Op;
using model::Shape;
using model::Source;
using model::Tensor;
using model::ValueId;

// Whether quantizing `value` and dequantizing it again would change nothing.
bool is_representable(const Rewriter& rewriter, ValueId value, const Conversion& conversion) {
  const Node* node = rewriter.producer(value);
  while (node != nullptr && conversion.is_per_tensor() && only_selects(rewriter, *node)) {
    node = rewriter.producer(node->inputs[0]);
  }
  return node != nullptr && node->op == Op::dequantize &&
         conversion_of(rewriter, node) == conversion;
}

bool skip_round_trip(Rewriter& rewriter, const Node& node) {
  if (node.op != Op::dequantize) return false;
  const std::optional<Conversion> conversion = conversion_of(rewriter, &node);
  const Node* quantize = rewriter.producer(node.inputs[0], Op::quantize);
  if (!conversion || conversion_of(rewriter, quantize) != conversion ||
      !is_representable(rewriter, quantize->inputs[0], *conversion)) {
    return false;
  }
  rewriter.replace(node.output, quantize->inputs[0]);
  return true;
}

// Moves each quantize toward the op that computes its input, whose epilogue can then take it.
class QuantizeHoister {
 public:
  explicit QuantizeHoister(const Graph& graph) {
    const std::vector<std::vector<int>> readers = readers_of(graph);
    for (const Node& node : graph.nodes) {
      if (readers[node.output].size() == 1) read_once_.insert(node.output);
    }
    for (const ValueId output : graph.outputs) read_once_.erase(output);
  }

  bool operator()(Rewriter& rewriter, const Node& node) const {
    if (node.op != Op::quantize) return false;
    const std::optional<Conversion> conversion = conversion_of(rewriter, &node);
    if (!conversion || !conversion->is_per_tensor() || !can_pass(rewriter, node.inputs[0])) {
      return false;
    }
    Node passed = on_integers(rewriter, node.inputs[0], *conversion);
    for (const Source& source : node.sources) {
      if (std::ranges::count(passed.sources, source) == 0) passed.sources.push_back(source);
    }
    passed.output = node.output;
    rewriter.keep(std::move(passed));
    return true;
  }

 private:
  // Above a slice or a pool of a shared value, it would only have more elements to convert.
  bool can_pass(const Rewriter& rewriter, ValueId value) const {
    if (!read_once_.contains(value)) return false;
    const Node& node = *rewriter.producer(value);
    if (node.op == Op::concat) return true;
    return node.op != Op::pad && only_selects(rewriter, node) &&
           read_once_.contains(node.inputs[0]);
  }

  // The producer of `value`, with its inputs quantized.
  Node on_integers(Rewriter& rewriter, ValueId value, const Conversion& conversion) const {
    Node node = *rewriter.producer(value);
    for (ValueId& input : node.inputs) {
      Node quantized = can_pass(rewriter, input)
                           ? on_integers(rewriter, input, conversion)
                           : conversion_node(rewriter, Op::quantize, input, conversion,
                                             source_for_conversion(rewriter, input, node));
      input = rewriter.add(std::move(quantized), rewriter.retyped(input, conversion.dtype));
    }
    return node;
  }

  std::set<ValueId> read_once_;
};

// Scales along one axis, as they lie after `transpose`.
std::optional<Tensor> transposed_scales(const Tensor& scales, const Node& transpose) {
  if (std::ranges::count(scales.shape(), scales.size()) == 0) return std::nullopt;
  const std::vector<int64_t>& permutation = transpose.integers("perm");
  const int64_t missing = std::ssize(permutation) - std::ssize(scales.shape());
  Shape shape;
  for (const int64_t axis : permutation) {
    shape.push_back(axis < missing ? 1 : scales.shape()[axis - missing]);
  }
  return scales.reshaped(shape);
}

bool sink_dequantize(Rewriter& rewriter, Node node) {
  const Node* dequantize = rewriter.producer(node.inputs[0], Op::dequantize);
  std::optional<Conversion> conversion = conversion_of(rewriter, dequantize);
  if (!conversion) return false;
  if (!conversion->is_per_tensor()) {
    if (node.op != Op::transpose) return false;
    const std::optional<Tensor> scales = transposed_scales(conversion->scales, node);
    if (!scales) return false;
    conversion->scales = *scales;
  }
  node.inputs[0] = dequantize->inputs[0];
  if (node.op == Op::pad) {
    node.inputs[1] = rewriter.add_constant("zero_point", conversion->zero_point_tensor());
  }
  const ValueId integers = rewriter.add(node, rewriter.retyped(node.output, conversion->dtype));
  Node sunk =
      conversion_node(rewriter, Op::dequantize, integers, *conversion, node.sources.front());
  sunk.output = node.output;
  rewriter.keep(std::move(sunk));
  return true;
}

bool cancel_quantize(Rewriter& rewriter, const Node& quantize) {
  const Node* dequantize = rewriter.producer(quantize.inputs[0], Op::dequantize);
  const std::optional<Conversion> conversion = conversion_of(rewriter, dequantize);
  if (!conversion || conversion_of(rewriter, &quantize) != conversion) return false;
  rewriter.replace(quantize.output, dequantize->inputs[0]);
  return true;
}

bool move_to_integers(Rewriter& rewriter, const Node& node) {
  if (node.op == Op::quantize) return cancel_quantize(rewriter, node);
  if (is_product(node.op)) return write_integer_layer(rewriter, node);
  return only_selects(rewriter, node) && sink_dequantize(rewriter, node);
}

// Gives each source that is on no node any more to the one node that took over its first reader.
void pass_on_sources(const Graph& before, Graph& after) {
  std::map<std::string, Node*> holders;
  for (Node& node : after.nodes) {
    for (const Source& source : node.sources) holders.emplace(source.name, &node);
  }
  const std::vector<std::vector<int>> readers = readers_of(before);
  const auto heir_of = [&](const Node* node) -> Node* {
    while (!readers[node->output].empty()) {
      node = &before.nodes[readers[node->output].front()];
      if (holders.contains(node->sources.front().name)) return holders[node->sources.front().name];
    }
    return nullptr;
  };
  for (const Node& node : before.nodes) {
    for (const Source& source : node.sources) {
      Node* heir = holders.contains(source.name) ? nullptr : heir_of(&node);
      if (heir == nullptr) continue;
      heir->sources.push_back(source);
      holders.emplace(source.name, heir);
    }
  }
  remove_dead_nodes(after);
}

}  // namespace

void fuse_conversions(Graph& graph) {
  const auto converts = [](const Node& node) {
    return node.op == Op::quantize || node.op == Op::dequantize;
  };
  if (std::ranges::none_of(graph.nodes, converts)) return;
  const Graph before = graph;
  // This leaves a pad next to its conv, while both are still float.
  Rewriter::run(graph, skip_round_trip);
  fold_pads(graph);
  Rewriter::run(graph, QuantizeHoister(graph));
  Rewriter::run(graph, move_to_integers);
  fold_weight_conversions(graph);
  pass_on_sources(before, graph);
}

}  // namespace perfdiff::compiler
