#include "compiler_core/model/onnx/file_model.h"

#include <set>

#include "compiler_core/model/onnx/faults.h"

namespace perfdiff::model::importer {
namespace {

// A subgraph reads the values around it without their being inputs of its node.
void add_names_read(const FileNode& node, std::set<std::string>& names) {
  names.insert(node.inputs.begin(), node.inputs.end());
  for (const auto& [key, attribute] : node.attributes) {
    const auto* subgraph = std::get_if<Subgraph>(&attribute);
    if (subgraph == nullptr) continue;
    std::set<std::string> inside((*subgraph)->outputs.begin(), (*subgraph)->outputs.end());
    for (const FileNode& inner : (*subgraph)->nodes) add_names_read(inner, inside);
    for (const FileNode& inner : (*subgraph)->nodes) {
      for (const std::string& output : inner.outputs) inside.erase(output);
    }
    for (const FileInput& input : (*subgraph)->inputs) inside.erase(input.name);
    for (const auto& [name, tensor] : (*subgraph)->initializers) inside.erase(name);
    names.merge(inside);
  }
}

// For each node, the nodes whose outputs it reads.
std::vector<std::set<size_t>> producers_of(const std::vector<FileNode>& nodes) {
  std::map<std::string, size_t> producer;
  for (size_t index = 0; index < nodes.size(); ++index) {
    for (const std::string& output : nodes[index].outputs) producer.emplace(output, index);
  }
  producer.erase("");
  std::vector<std::set<size_t>> producers(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    std::set<std::string> names;
    add_names_read(nodes[index], names);
    for (const std::string& name : names) {
      if (producer.contains(name)) producers[index].insert(producer[name]);
    }
  }
  return producers;
}

// Going back from any node that still waits ends in a cycle.
size_t node_on_cycle(const std::vector<std::set<size_t>>& waiting_for) {
  size_t index = 0;
  while (waiting_for[index].empty()) ++index;
  for (size_t step = 0; step < waiting_for.size(); ++step) index = *waiting_for[index].begin();
  return index;
}

}  // namespace

std::string place_of(const FileNode& node) {
  return fmt::format("node '{}' ({})", node.source.name, node.source.op_type);
}

std::vector<const FileNode*> sorted_nodes(const FileGraph& graph) {
  std::vector<std::set<size_t>> waiting_for = producers_of(graph.nodes);
  std::vector<std::vector<size_t>> readers(graph.nodes.size());
  std::set<size_t> ready;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const size_t producer : waiting_for[index]) readers[producer].push_back(index);
    if (waiting_for[index].empty()) ready.insert(index);
  }

  std::vector<const FileNode*> sorted;
  while (!ready.empty()) {
    const size_t index = ready.extract(ready.begin()).value();
    sorted.push_back(&graph.nodes[index]);
    for (const size_t reader : readers[index]) {
      waiting_for[reader].erase(index);
      if (waiting_for[reader].empty()) ready.insert(reader);
    }
  }
  if (sorted.size() < graph.nodes.size()) {
    malformed("{} depends on its own output, through a cycle",
              place_of(graph.nodes[node_on_cycle(waiting_for)]));
  }
  return sorted;
}

}  // namespace perfdiff::model::importer
