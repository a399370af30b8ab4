#include "compiler_core/model/onnx/call.h"

#include "compiler_core/model/convert.h"

namespace perfdiff::model::importer {

Operand Call::input(size_t index) const {
  if (!has_input(index)) malformed("its input {} is missing", index + 1);
  return *operands[index];
}

Operands Call::inputs() const {
  Operands all = {input(0)};
  for (size_t index = 1; index < operands.size(); ++index) all.push_back(input(index));
  return all;
}

Tensor Call::constant(size_t index, std::string_view role) const {
  if (!builder.is_constant(input(index))) {
    unsupported("a '{}' input that depends on run-time data", role);
  }
  Tensor tensor = builder.tensor_of(input(index));
  builder.budget().pay_to_read(tensor);
  return tensor;
}

Integers Call::integers(size_t index, std::string_view role) const {
  const Tensor tensor = constant(index, role);
  if (tensor.size() > 0 && tensor.dtype() != DType::i64 && tensor.dtype() != DType::i32) {
    malformed("its '{}' input is {}, not integers", role, name_of(tensor.dtype()));
  }
  const Tensor wide = converted(tensor, DType::i64);
  const std::span values = wide.elements<int64_t>();
  return {values.begin(), values.end()};
}

std::optional<Integers> Call::optional_list(size_t index, const std::string& key) const {
  if (has_input(index)) return integers(index, key);
  if (has(key)) return attribute<Integers>(key);
  return std::nullopt;
}

Integers Call::list(size_t index, const std::string& key) const {
  std::optional<Integers> found = optional_list(index, key);
  if (!found) malformed("it has no '{}'", key);
  return *std::move(found);
}

int64_t Call::integer(const std::string& key, int64_t otherwise) const {
  return has(key) ? attribute<int64_t>(key) : otherwise;
}

float Call::real(const std::string& key, float otherwise) const {
  return has(key) ? attribute<float>(key) : otherwise;
}

std::string Call::choice(const std::string& key,
                         const std::vector<std::string_view>& choices) const {
  if (!has(key)) return std::string(choices[0]);
  const auto& chosen = attribute<std::string>(key);
  if (std::ranges::count(choices, chosen) == 0) unsupported("{} '{}'", key, chosen);
  return chosen;
}

int64_t Call::axis(int64_t otherwise) const {
  return checked_axis(integer("axis", otherwise), input(0).rank());
}

const FileAttribute& Call::required_attribute(const std::string& key) const {
  if (!has(key)) malformed("it has no attribute '{}'", key);
  return node.attributes.at(key);
}

void check_length(size_t length, int64_t needed, std::string_view key) {
  if (std::cmp_not_equal(length, needed))
    malformed("'{}' has {} values, not {}", key, length, needed);
}

}  // namespace perfdiff::model::importer
