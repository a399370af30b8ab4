#include "compiler_core/model/onnx/op_table.h"

#include <map>

namespace perfdiff::model::importer {
namespace {

const std::map<std::string_view, OpImporter>& importers() {
  static const auto by_op_type = [] {
    std::map<std::string_view, OpImporter> all;
    for (const auto family :
         {activation_ops, arithmetic_ops, constant_ops, indexing_ops, matrix_ops, normalization_ops,
          quantization_ops, reduction_ops, reshaping_ops, resizing_ops, window_ops}) {
      for (const OpImporter& importer : family()) all.emplace(importer.op_type, importer);
    }
    return all;
  }();
  return by_op_type;
}

}  // namespace

bool is_supported_op(std::string_view op_type) {
  return op_type == branching_op || importers().contains(op_type);
}

Operands import_op(const Call& call) {
  const OpImporter& importer = importers().at(call.node.source.op_type);
  if (call.operands.size() > importer.most_inputs) {
    malformed("it has {} inputs, and takes at most {}", call.operands.size(), importer.most_inputs);
  }
  const std::string known = fmt::format(" {} ", importer.attributes);
  for (const auto& [key, attribute] : call.node.attributes) {
    if (known.find(" " + key + " ") == std::string::npos) unsupported("the attribute '{}'", key);
  }
  return importer.import(call);
}

}  // namespace perfdiff::model::importer
