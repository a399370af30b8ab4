#include "compiler_core/select/policy.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"
#include "compiler_core/select/select.h"

namespace perfdiff::compiler {
namespace {

ScheduleSource parse_source(const std::string& key, const std::string& value) {
  for (const ScheduleSource source : {ScheduleSource::heuristic, ScheduleSource::fallback}) {
    if (value == name_of(source)) return source;
  }
  throw InputError(
      fmt::format("{}: '{}' is not a kind of schedule; write heuristic or fallback", key, value));
}

}  // namespace

std::string_view name_of(ScheduleSource source) {
  return source == ScheduleSource::heuristic ? "heuristic" : "fallback";
}

Policy parse_policy(const std::map<std::string, std::string>& keys) {
  const std::vector<std::string> names = implementation_names();
  std::vector<std::string> known;
  known.reserve(names.size() + 1);
  for (const std::string& name : names) known.push_back("policy." + name + ".untuned");
  known.emplace_back("policy.untuned");

  Policy policy;
  for (const auto& [key, value] : keys) {
    const size_t index = std::ranges::find(known, key) - known.begin();
    if (index == known.size()) {
      throw InputError(
          fmt::format("unknown key '{}'; did you mean '{}'? The implementations are {}", key,
                      nearest_word(key, known), fmt::join(names, ", ")));
    }
    (index < names.size() ? policy.untuned_by_implementation[names[index]] : policy.untuned) =
        parse_source(key, value);
  }
  return policy;
}

}  // namespace perfdiff::compiler
