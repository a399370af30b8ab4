#pragma once

#include <map>
#include <string>
#include <string_view>

namespace perfdiff::compiler {

enum class ScheduleSource {
  heuristic,  // tiled and vectorized from the op's shape and the target
  fallback,   // the same computation with no tiles or vectors
};

std::string_view name_of(ScheduleSource source);

// How implementations and schedules are chosen. The defaults are the best that we know.
struct Policy {
  ScheduleSource untuned = ScheduleSource::heuristic;
  std::map<std::string, ScheduleSource> untuned_by_implementation;
};

// Reads a config's "policy.untuned" and "policy.IMPLEMENTATION.untuned" keys, given whole.
// Throws InputError, naming the key and the fix.
Policy parse_policy(const std::map<std::string, std::string>& keys);

}  // namespace perfdiff::compiler
