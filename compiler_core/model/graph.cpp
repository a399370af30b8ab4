#include "compiler_core/model/graph.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

namespace perfdiff::model {
namespace {

std::string value_text(const std::vector<Value>& values, ValueId id) {
  const Value& value = values[id];
  return fmt::format("%{}:{}[{}]{}", id, name_of(value.dtype), shape_text(value.shape),
                     value.constant ? " const" : "");
}

// The values that the outputs depend on.
std::vector<bool> needed_values(const Graph& graph) {
  std::vector<bool> needed(graph.values.size());
  for (const ValueId output : graph.outputs) needed[output] = true;
  for (const Node& node : std::views::reverse(graph.nodes)) {
    if (!needed[node.output]) continue;
    for (const ValueId input : node.inputs) needed[input] = true;
  }
  return needed;
}

}  // namespace

std::string attribute_text(const Attribute& attribute) {
  return std::visit(
      []<typename Held>(const Held& held) {
        if constexpr (std::ranges::range<Held> && !std::is_same_v<Held, std::string>) {
          return fmt::to_string(fmt::join(held, ","));
        } else {
          return fmt::to_string(held);
        }
      },
      attribute);
}

ValueId add_value(Graph& graph, Value value) {
  graph.values.push_back(std::move(value));
  return static_cast<ValueId>(graph.values.size()) - 1;
}

ValueId add_constant(Graph& graph, std::string name, Tensor tensor) {
  Value value{.name = std::move(name), .dtype = tensor.dtype(), .shape = tensor.shape()};
  value.constant = std::move(tensor);
  return add_value(graph, std::move(value));
}

std::vector<std::vector<int>> readers_of(const Graph& graph) {
  std::vector<std::vector<int>> readers(graph.values.size());
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    for (const ValueId input : graph.nodes[index].inputs) readers[input].push_back(index);
  }
  return readers;
}

void remove_dead_nodes(Graph& graph) {
  const std::vector<bool> needed = needed_values(graph);
  const auto is_dead = [&](const Node& node) { return !needed[node.output]; };

  std::vector<Source> orphans = std::exchange(graph.folded, {});
  std::set<std::string> accounted_for;
  for (const Node& node : graph.nodes) {
    for (const Source& source : node.sources) {
      if (is_dead(node)) {
        orphans.push_back(source);
      } else {
        accounted_for.insert(source.name);
      }
    }
  }
  for (Source& source : orphans) {
    if (accounted_for.insert(source.name).second) graph.folded.push_back(std::move(source));
  }

  std::erase_if(graph.nodes, is_dead);
  for (size_t id = 0; id < needed.size(); ++id) {
    if (!needed[id]) graph.values[id].constant.reset();
  }
  std::erase_if(graph.fed_weights, [&](const auto& fed) { return !needed[fed.first]; });
}

std::string node_text(const std::vector<Value>& values, const Node& node) {
  std::vector<std::string> inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) inputs.push_back(value_text(values, input));
  std::string text = fmt::format("{} = {}({})", value_text(values, node.output), name_of(node.op),
                                 fmt::join(inputs, ", "));
  for (const auto& [key, attribute] : node.attributes) {
    text += fmt::format(" {}={}", key, attribute_text(attribute));
  }
  text += "  #";
  for (const Source& source : node.sources) text += " " + source.name;
  return text;
}

std::string graph_text(const Graph& graph) {
  std::string text;
  const auto list = [&](std::string_view role, const std::vector<ValueId>& ids) {
    for (const ValueId id : ids) {
      text +=
          fmt::format("{} {}  # {}\n", role, value_text(graph.values, id), graph.values[id].name);
    }
  };
  list("input", graph.inputs);
  for (const auto& [id, weights] : graph.fed_weights) list("fed", {id});
  for (const Node& node : graph.nodes) text += node_text(graph.values, node) + "\n";
  list("output", graph.outputs);
  return text;
}

}  // namespace perfdiff::model
