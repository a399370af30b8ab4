#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "compiler_core/model/graph.h"

// An ONNX model as its file states it, in plain structs, so that the importer is free of protobuf.
namespace perfdiff::model::importer {

struct FileGraph;
using Subgraph = std::shared_ptr<const FileGraph>;

// A monostate is a kind that no supported op takes, such as a list of strings.
using FileAttribute = std::variant<std::monostate, int64_t, float, std::string,
                                   std::vector<int64_t>, std::vector<float>, Tensor, Subgraph>;

struct FileNode {
  Source source;
  std::vector<std::string> inputs;  // an empty name leaves out an optional one
  std::vector<std::string> outputs;
  std::map<std::string, FileAttribute> attributes;
};

struct FileDimension {
  std::optional<int64_t> size;
  std::string symbol;  // when there is no size
};

struct FileInput {
  std::string name;
  DType dtype = DType::f32;
  std::vector<FileDimension> dimensions;
};

struct FileGraph {
  std::vector<FileInput> inputs;  // without those that have an initializer
  std::map<std::string, Tensor> initializers;
  std::set<std::string> overridable;  // the initializers that are also listed as inputs
  std::vector<FileNode> nodes;
  std::vector<std::string> outputs;
};

struct FileModel {
  int64_t opset = 0;
  FileGraph graph;
  std::vector<Source> sources;  // of every node, those of subgraphs included
  int64_t weight_bytes = 0;
};

// "node 'conv1' (Conv)"
std::string place_of(const FileNode& node);

// The nodes with each after those that it reads from, and otherwise in the file's order.
std::vector<const FileNode*> sorted_nodes(const FileGraph& graph);

}  // namespace perfdiff::model::importer
