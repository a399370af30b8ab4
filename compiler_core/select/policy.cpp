#include "compiler_core/select/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <limits>
#include <ranges>

#include "compiler_core/libraries/libraries.h"
#include "compiler_core/model/ascii.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"

namespace perfdiff::compiler {
namespace {

// Each throws InputError with the fix for a value that it cannot take.
using KeyReaders = std::map<std::string, std::function<void(const std::string& value)>>;

bool is_second_choice(const std::string& value, std::string_view first, std::string_view second) {
  const std::string choice = model::ascii_lower_case(value);
  if (choice != first && choice != second) {
    throw InputError(fmt::format("write {} or {}", first, second));
  }
  return choice == second;
}

ScheduleSource parse_untuned(const std::string& value) {
  return is_second_choice(value, "heuristic", "fallback") ? ScheduleSource::fallback
                                                          : ScheduleSource::heuristic;
}

bool parse_switch(const std::string& value) {
  constexpr std::array spellings = {"off", "on", "false", "true", "no", "yes", "0", "1"};
  const auto* const found = std::ranges::find(spellings, model::ascii_lower_case(value));
  if (found == spellings.end()) throw InputError("write on or off");
  return (found - spellings.begin()) % 2 == 1;
}

template <typename Number>
Number parse_whole_number(std::string_view value, Number least) {
  Number number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error != std::errc() || end != value.end() || number < least) {
    throw InputError(least < 0 ? "write a whole number"
                               : fmt::format("write a whole number, {} or more", least));
  }
  return number;
}

int64_t parse_limit(const Limit& limit, const std::string& value) {
  if (limit.kind == Limit::Kind::required) return parse_switch(value) ? 1 : 0;
  return parse_whole_number<int64_t>(value, limit.kind == Limit::Kind::multiple_of ? 1 : 0);
}

void add_readers(KeyReaders& readers, const Implementation& implementation,
                 ImplementationPolicy& own) {
  const std::string prefix = fmt::format("policy.{}.", implementation.name);
  readers[prefix + "untuned"] = [&](const std::string& value) {
    own.untuned = parse_untuned(value);
  };
  readers[prefix + "priority"] = [&](const std::string& value) {
    own.priority = parse_whole_number(value, std::numeric_limits<int>::min());
  };
  readers[prefix + "force"] = [&](const std::string& value) {
    own.forced_ops = comma_separated(value);
    if (own.forced_ops.empty()) throw InputError("list the names of ops, with commas between");
  };
  for (const Limit& limit : implementation.limits) {
    readers[prefix + std::string(limit.name)] = [&](const std::string& value) {
      own.limits[std::string(limit.name)] = parse_limit(limit, value);
    };
  }
}

std::vector<const Implementation*> implementations_with_keys() {
  const auto own = all_implementations();
  std::vector<const Implementation*> all(own.begin(), own.end());
  for (const Library* library : all_libraries) all.push_back(&library->implementation);
  return all;
}

KeyReaders readers_into(Policy& policy) {
  KeyReaders readers;
  readers["policy.untuned"] = [&](const std::string& value) {
    policy.untuned = parse_untuned(value);
  };
  readers["policy.use_tuning_log"] = [&](const std::string& value) {
    policy.use_tuning_log = parse_switch(value);
  };
  readers["policy.select"] = [&](const std::string& value) {
    policy.select_by_measuring = is_second_choice(value, "priority", "measure");
  };
  for (const Implementation* implementation : implementations_with_keys()) {
    add_readers(readers, *implementation,
                policy.by_implementation[std::string(implementation->name)]);
  }
  return readers;
}

// The keys of the implementation that `key` names or, if it names none, the implementations.
std::string choices_for(const std::string& key) {
  std::vector<std::string_view> names;
  for (const Implementation* implementation : implementations_with_keys()) {
    names.push_back(implementation->name);
    if (!key.starts_with(fmt::format("policy.{}.", implementation->name))) continue;
    std::string text = fmt::format("{} takes priority, untuned, force", implementation->name);
    for (const Limit& limit : implementation->limits) text += fmt::format(", {}", limit.name);
    return text;
  }
  return fmt::format("The implementations are {}", fmt::join(names, ", "));
}

}  // namespace

std::string_view name_of(ScheduleSource source) {
  if (source == ScheduleSource::tuned) return "tuned";
  if (source == ScheduleSource::library) return "library";
  return source == ScheduleSource::heuristic ? "heuristic" : "fallback";
}

const ImplementationPolicy& Policy::of(std::string_view implementation) const {
  static const ImplementationPolicy defaults;
  const auto own = by_implementation.find(implementation);
  return own == by_implementation.end() ? defaults : own->second;
}

Policy parse_policy(const std::map<std::string, std::string>& keys) {
  Policy policy;
  const KeyReaders readers = readers_into(policy);
  for (const auto& [key, value] : keys) {
    if (!readers.contains(key)) {
      const auto known = std::views::keys(readers);
      throw InputError(fmt::format("unknown key '{}'; did you mean '{}'? {}", key,
                                   nearest_word(key, {known.begin(), known.end()}),
                                   choices_for(key)));
    }
    try {
      readers.at(key)(value);
    } catch (const InputError& fix) {
      throw InputError(fmt::format("{} cannot be '{}'; {}", key, value, fix.what()));
    }
  }
  return policy;
}

std::vector<std::string> comma_separated(std::string_view text) {
  std::vector<std::string> parts;
  for (const auto& between : std::views::split(text, ',')) {
    const std::string_view part(between.begin(), between.end());
    const size_t first = part.find_first_not_of(" \t");
    if (first == std::string_view::npos) continue;
    parts.emplace_back(part.substr(first, part.find_last_not_of(" \t") + 1 - first));
  }
  return parts;
}

}  // namespace perfdiff::compiler
