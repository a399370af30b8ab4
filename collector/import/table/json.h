#pragma once

#include <simdjson.h>

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>
#include <vector>

#include "collector/import/input_file.h"
#include "compiler_core/model/error.h"

// For JSON that is parsed whole. What is missing, or of another type, reads as empty.
namespace perfdiff::importers::table {

using Json = simdjson::simdjson_result<simdjson::dom::element>;

// Throws InputError.
Json parsed(simdjson::dom::parser& parser, const InputFile& file);

// Throws if it is `json`'s size or depth that the parser failed on.
void refuse_if_past_a_limit(simdjson::error_code error, std::string_view json);

inline std::string_view text_of(const Json& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

inline std::optional<double> number_of(const Json& value) {
  double number = 0;
  return value.get(number) == simdjson::SUCCESS ? std::optional(number) : std::nullopt;
}

// A script that saves a profile again can write 12 as 12.0.
inline std::optional<int64_t> whole_number(double number) {
  if (std::trunc(number) != number || std::abs(number) >= 0x1p63) return std::nullopt;
  return static_cast<int64_t>(number);
}

// Also from a string, as ONNX Runtime writes its indexes and sizes.
inline std::optional<int64_t> integer_of(const Json& value) {
  int64_t integer = 0;
  if (value.get(integer) == simdjson::SUCCESS) return integer;
  if (const std::optional<double> number = number_of(value)) return whole_number(*number);
  const std::string_view text = text_of(value);
  if (std::from_chars(text.begin(), text.end(), integer).ec != std::errc()) return std::nullopt;
  return integer;
}

inline std::vector<Json> items_of(const Json& value) {
  std::vector<Json> items;
  simdjson::dom::array array;
  if (value.get(array) != simdjson::SUCCESS) return items;
  for (simdjson::dom::element item : array) items.emplace_back(simdjson::dom::element(item));
  return items;
}

}  // namespace perfdiff::importers::table
