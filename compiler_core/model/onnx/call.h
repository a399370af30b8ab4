#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler_core/model/onnx/algebra.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/file_model.h"

namespace perfdiff::model::importer {

// One ONNX node with its inputs looked up. Asking for what it lacks throws a ModelFault.
struct Call {
  Builder& builder;
  const FileNode& node;
  int64_t opset;
  std::vector<std::optional<Operand>> operands;

  bool has_input(size_t index) const { return index < operands.size() && operands[index]; }
  Operand input(size_t index) const;
  Operands inputs() const;

  // For an input that decides a shape, and so must be known now. `role` is ONNX's name for it.
  Tensor constant(size_t index, std::string_view role) const;
  Integers integers(size_t index, std::string_view role) const;

  // Later opsets moved many lists from an attribute to an input. These take either.
  std::optional<Integers> optional_list(size_t index, const std::string& key) const;
  Integers list(size_t index, const std::string& key) const;

  bool has(const std::string& key) const { return node.attributes.contains(key); }

  template <typename Kind>
  const Kind& attribute(const std::string& key) const {
    const Kind* held = std::get_if<Kind>(&required_attribute(key));
    if (held == nullptr) malformed("its attribute '{}' has the wrong type", key);
    return *held;
  }

  int64_t integer(const std::string& key, int64_t otherwise) const;
  bool flag(const std::string& key) const { return integer(key, 0) != 0; }
  float real(const std::string& key, float otherwise) const;

  // One of `choices`, the first being the default.
  std::string choice(const std::string& key, const std::vector<std::string_view>& choices) const;

  // The "axis" attribute as an axis of the first input.
  int64_t axis(int64_t otherwise) const;

  const FileAttribute& required_attribute(const std::string& key) const;
};

void check_length(size_t length, int64_t needed, std::string_view key);

}  // namespace perfdiff::model::importer
