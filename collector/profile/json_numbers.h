#pragma once

#include <cmath>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "collector/profile/json.h"

// Integers from JSON that another program wrote. Each throws MalformedProfile where the JSON
// library would wrap around.
namespace perfdiff {

template <typename Integer>
Integer narrowed(auto number) {
  if (!std::in_range<Integer>(number)) throw MalformedProfile("a number is out of range");
  return static_cast<Integer>(number);
}

// A fraction is cut off.
template <typename Integer>
Integer integer_from(const nlohmann::json& json) {
  if (json.is_number_unsigned()) return narrowed<Integer>(json.get<uint64_t>());
  if (!json.is_number_float()) return narrowed<Integer>(json.get<int64_t>());
  const double number = json.get<double>();
  if (std::abs(number) >= 0x1p63) throw MalformedProfile("a number is out of range");
  return narrowed<Integer>(static_cast<int64_t>(number));
}

template <typename Integer>
std::vector<Integer> integers_from(const nlohmann::json& list) {
  std::vector<Integer> integers;
  integers.reserve(list.size());
  for (const nlohmann::json& each : list.get_ref<const nlohmann::json::array_t&>()) {
    integers.push_back(integer_from<Integer>(each));
  }
  return integers;
}

template <typename Integer>
std::optional<Integer> integer_field(const nlohmann::json& object, const char* name) {
  const auto found = object.find(name);
  if (found == object.end() || found->is_null()) return std::nullopt;
  return integer_from<Integer>(*found);
}

// Over a century, so it holds any clock's reading. Two such times add up with no overflow.
constexpr int64_t farthest_ns = (int64_t{1} << 62) - 1;

inline int64_t checked_time(int64_t ns) {
  if (ns < -farthest_ns || ns > farthest_ns) throw MalformedProfile("a time is out of range");
  return ns;
}

inline int64_t time_after(int64_t start_ns, int64_t ns) {
  return checked_time(checked_time(start_ns) + checked_time(ns));
}

}  // namespace perfdiff
