#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "collector/import/flops.h"
#include "collector/import/importer.h"
#include "collector/import/onnxruntime/names.h"
#include "collector/import/vocabulary.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/onnx/outline.h"

namespace perfdiff::importers {
namespace onnx_model {
namespace {

using model::OutlineNode;
using Chain = std::vector<const OutlineNode*>;  // an op's main node, and those that it feeds

constexpr size_t longest_fusion = 6;
constexpr int64_t most_channel_padding = 31;
constexpr auto fusable_activations = std::to_array<std::string_view>(
    {"Relu", "Clip", "LeakyRelu", "HardSigmoid", "Sigmoid", "Tanh"});

bool is_layer(OpKind kind) { return kind == OpKind::conv || kind == OpKind::matmul; }

class NodeIndex {
 public:
  explicit NodeIndex(const std::vector<OutlineNode>& nodes) {
    for (const OutlineNode& node : nodes) {
      if (!node.name.empty()) by_name_[node.name] = &node;
      for (const std::string& tensor : node.outputs) producers_[tensor] = &node;
      for (const std::string& tensor : node.inputs) consumers_[tensor].push_back(&node);
    }
  }

  // By its own name, which ONNX Runtime's quantizer may have extended, or by its output's.
  const OutlineNode* find(const std::string& name) const {
    if (const OutlineNode* node = in(by_name_, name)) return node;
    if (const OutlineNode* node = in(by_name_, name + "_quant")) return node;
    return in(producers_, name);
  }

  const OutlineNode* before(const OutlineNode& node, size_t input) const {
    return input < node.inputs.size() ? in(producers_, node.inputs[input]) : nullptr;
  }

  // Null unless exactly one node reads its result.
  const OutlineNode* after(const OutlineNode& node) const {
    const auto found = node.outputs.empty() ? consumers_.end() : consumers_.find(node.outputs[0]);
    return found != consumers_.end() && found->second.size() == 1 ? found->second[0] : nullptr;
  }

 private:
  using Nodes = std::map<std::string, const OutlineNode*>;

  static const OutlineNode* in(const Nodes& nodes, const std::string& name) {
    const auto found = nodes.find(name);
    return found == nodes.end() ? nullptr : found->second;
  }

  Nodes by_name_;
  Nodes producers_;
  std::map<std::string, Chain> consumers_;
};

// From the node of this type whose result goes only to `last`, through nodes that can be fused.
Chain chain_to(const OutlineNode* last, const std::string& type, const NodeIndex& index,
               size_t room) {
  if (last == nullptr || room == 0) return {};
  if (last->type == type) return {last};
  if (kind_of_operator(last->type) != OpKind::elementwise && last->type != "BatchNormalization")
    return {};
  for (const size_t input : {0, 1}) {
    const OutlineNode* earlier = index.before(*last, input);
    if (earlier == nullptr || index.after(*earlier) != last) continue;
    Chain chain = chain_to(earlier, type, index, room - 1);
    if (chain.empty()) continue;
    chain.push_back(last);
    return chain;
  }
  return {};
}

Chain chain_of(const Op& op, const NodeIndex& index) {
  if (op.sources.empty()) {
    const OutlineNode* node = op.kind == OpKind::other ? index.find(op.name) : nullptr;
    return node != nullptr && kind_of_operator(node->type) != OpKind::other ? Chain{node} : Chain();
  }
  for (const SourceNode& source : op.sources) {
    const OutlineNode* node = index.find(source.name);
    if (node != nullptr && is_layer(op.kind) && kind_of_operator(node->type) == op.kind)
      return {node};
    Chain chain =
        chain_to(node, op.sources[0].op_type, index, is_layer(op.kind) ? longest_fusion : 1);
    if (!chain.empty()) return chain;
  }
  return {};
}

// Models of one family share names. A runtime can pad channels, and never changes a kernel's size.
bool contradicts(const Op& op, const OutlineNode& node) {
  if (node.type != "Conv" || node.weights.size() < 3) return false;
  if (op.inputs.size() > 1 && op.inputs[1].shape.size() == node.weights.size() &&
      !std::ranges::equal(std::span(op.inputs[1].shape).subspan(2),
                          std::span(node.weights).subspan(2))) {
    return true;
  }
  if (op.outputs.empty() || op.outputs[0].shape.size() != node.weights.size()) return false;
  // TensorRT merges convolutions that read one tensor.
  if (std::ranges::count(op.sources, "Conv", &SourceNode::op_type) > 1) return false;
  const int64_t padding = op.outputs[0].shape[1] - node.weights[0];
  return padding < 0 || padding > most_channel_padding;
}

// By the layers, if the profile is known to have any.
bool belongs(const std::vector<Op>& ops, const std::vector<Chain>& chains) {
  const bool has_layers = std::ranges::any_of(ops, is_layer, &Op::kind);
  size_t judged = 0;
  size_t found = 0;
  size_t contradicted = 0;
  for (size_t i = 0; i < ops.size(); ++i) {
    if (has_layers && !is_layer(ops[i].kind)) continue;
    ++judged;
    if (chains[i].empty()) continue;
    ++found;
    if (contradicts(ops[i], *chains[i].front())) ++contradicted;
  }
  return 2 * found >= judged && 10 * contradicted <= found;
}

// ONNX Runtime does not say which activation it fused. It is the next node, if no op ran that.
void extend_by_fusions(Chain& chain, const Op& op, const NodeIndex& index,
                       const std::set<const OutlineNode*>& claimed) {
  const auto take_next = [&](const auto& fits) {
    const OutlineNode* next = index.after(*chain.back());
    if (next != nullptr && !claimed.contains(next) && fits(next->type)) chain.push_back(next);
  };
  if (std::ranges::count(op.sources, "Add", &SourceNode::op_type) > 0) {
    take_next([](const std::string& type) { return type == "Add"; });
  }
  if (op.type.find("Fused") == std::string::npos && op.inputs.size() != 4) return;
  take_next(
      [](const std::string& type) { return std::ranges::count(fusable_activations, type) > 0; });
}

// A source that the model does not know by name takes the name of the chain's node of its type.
void name_sources(Op& op, const Chain& chain, const NodeIndex& index) {
  for (const OutlineNode* node : chain) {
    const auto is_it = [&](const SourceNode& source) {
      return index.find(source.name) == node && source.op_type == node->type;
    };
    if (std::ranges::any_of(op.sources, is_it) || node->outputs.empty()) continue;
    const std::string& name = node->name.empty() ? node->outputs[0] : node->name;
    const auto unnamed = std::ranges::find(op.sources, node->type, &SourceNode::op_type);
    if (unnamed != op.sources.end()) {
      unnamed->name = name;
    } else if (op.sources.empty() || node != chain.front()) {
      op.sources.push_back({name, node->type});
    }
  }
  if (op.kind == OpKind::other)
    op.kind = kind_of_operator(op.sources.empty() ? "" : op.sources[0].op_type);
}

// With ONNX's defaults for what the node leaves out.
std::map<std::string, std::string> window_of(const OutlineNode& node) {
  std::map<std::string, std::string> window;
  for (const char* key : {"kernel_shape", "strides", "dilations", "pads", "group"}) {
    if (node.attributes.contains(key)) window[key] = node.attributes.at(key);
  }
  if (node.weights.size() > 2)
    window["kernel_shape"] = fmt::to_string(fmt::join(std::span(node.weights).subspan(2), ","));
  if (kind_of_operator(node.type) == OpKind::conv) window.emplace("group", "1");
  if (!window.contains("kernel_shape")) return window;
  const size_t axes = std::ranges::count(window["kernel_shape"], ',') + 1;
  const auto repeated = [](size_t count, int value) {
    return fmt::to_string(fmt::join(std::vector(count, value), ","));
  };
  window.emplace("strides", repeated(axes, 1));
  window.emplace("dilations", repeated(axes, 1));
  const auto automatic = node.attributes.find("auto_pad");
  if (automatic == node.attributes.end() || !automatic->second.starts_with("SAME"))
    window.emplace("pads", repeated(2 * axes, 0));
  return window;
}

// What the runtime gave stands, since it may have padded channels or merged layers.
void add_facts(Op& op, const OutlineNode& node, bool may_hold_a_pad) {
  if (op.kind != OpKind::conv && op.kind != OpKind::pool) return;
  std::map<std::string, std::string> window = window_of(node);
  if (may_hold_a_pad) window.erase("pads");
  if (window.contains("strides")) op.attributes.erase("strides");
  op.attributes.merge(window);
  if (node.weights.empty()) return;
  if (op.inputs.size() < 2) op.inputs.resize(2, {.is_inferred = true});
  if (op.inputs[1].shape.empty()) op.inputs[1].shape = node.weights;
  op.inputs[1].is_weights = true;
  if (!op.flops) op.flops = flops_of(op);
}

bool add_model(Profile& profile, const InputFile& file) {
  std::vector<OutlineNode> nodes = model::read_outline(file.content());
  for (OutlineNode& node : nodes) {
    check_shape(node.weights);
    node.type = ort::plain_operators(node.type).front();
  }
  const NodeIndex index(nodes);
  std::vector<Chain> chains;
  chains.reserve(profile.ops.size());
  std::set<const OutlineNode*> claimed;
  for (const Op& op : profile.ops) {
    const Chain& chain = chains.emplace_back(chain_of(op, index));
    claimed.insert(chain.begin(), chain.end());
  }
  if (!belongs(profile.ops, chains)) return false;
  for (size_t i = 0; i < chains.size(); ++i) {
    Op& op = profile.ops[i];
    if (chains[i].empty() || contradicts(op, *chains[i].front())) continue;
    if (op.kind == OpKind::conv) extend_by_fusions(chains[i], op, index, claimed);
    name_sources(op, chains[i], index);
    const OutlineNode* feeder = index.before(*chains[i].front(), 0);
    add_facts(op, *chains[i].front(),
              feeder != nullptr && feeder->type == "Pad" && !claimed.contains(feeder));
  }
  return true;
}

// Its first field is the IR's version, a small number. The next is one of the model's others.
bool is_model(const InputFile& file) {
  constexpr std::string_view later_tags = "\x12\x1a\x22\x28\x32\x3a\x42";
  const std::string_view bytes = file.content();
  return bytes.size() > 2 && bytes[0] == '\x08' &&
         later_tags.find(bytes[2]) != std::string_view::npos;
}

}  // namespace
}  // namespace onnx_model

const Companion onnx_model_file = {
    .format = "ONNX model",
    .goes_with = "It goes with a profile from ONNX Runtime, TensorRT or OpenVINO.",
    .recognises = onnx_model::is_model,
    .add_to = onnx_model::add_model};

}  // namespace perfdiff::importers
