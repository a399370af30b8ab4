#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compiler_core/model/op.h"
#include "compiler_core/model/tensor.h"

namespace perfdiff::model {

using ValueId = int;

struct Value {
  std::string name;
  DType dtype = DType::f32;
  Shape shape;
  std::optional<Tensor> constant;
};

// A node of the model file. Its name is unique in the model: the importer makes one up, or adds a
// suffix, where the file has none or repeats one.
struct Source {
  std::string name;
  std::string op_type;  // "Conv", "Gemm"

  bool operator==(const Source&) const = default;
};

using Attribute =
    std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>>;
using Attributes = std::map<std::string, Attribute>;

std::string attribute_text(const Attribute& attribute);  // "3", "0.1", "edge", "1,1,2,2"

struct Node {
  Op op = Op::reshape;
  std::vector<ValueId> inputs;
  ValueId output = -1;
  Attributes attributes;
  // Provenance, never empty; the first names the node. Several nodes can come from one source.
  std::vector<Source> sources;

  int64_t integer(const std::string& key) const { return std::get<int64_t>(attributes.at(key)); }
  float real(const std::string& key) const { return std::get<float>(attributes.at(key)); }
  const std::string& text(const std::string& key) const {
    return std::get<std::string>(attributes.at(key));
  }
  const std::vector<int64_t>& integers(const std::string& key) const {
    return std::get<std::vector<int64_t>>(attributes.at(key));
  }
};

// A model with every shape known. Nodes are in an order in which they can run.
struct Graph {
  std::vector<Value> values;  // by ValueId
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;  // an output can be an input or a constant, and can repeat
  // Weights that arrive at run time, with the data that every call is fed. They are neither in
  // `inputs` nor constant, so nothing is folded into them or packed ahead.
  std::map<ValueId, Tensor> fed_weights;
  std::vector<Source> folded;  // sources that left no work for run time
};

ValueId add_value(Graph& graph, Value value);
ValueId add_constant(Graph& graph, std::string name, Tensor tensor);

// For each value, the indexes of the nodes that read it, once a use, in order.
std::vector<std::vector<int>> readers_of(const Graph& graph);

// Drops the nodes that no output needs, and lets go of the constants and fed weights that nothing
// reads. Sources that no node has any more go to `folded`.
void remove_dead_nodes(Graph& graph);

std::string node_text(const std::vector<Value>& values, const Node& node);  // one line
std::string graph_text(const Graph& graph);

}  // namespace perfdiff::model
