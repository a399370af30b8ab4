#include "compiler_core/model/zoo/spec.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "compiler_core/model/ascii.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"
#include "compiler_core/model/zoo/zoo.h"

namespace perfdiff::model::zoo {
namespace {

constexpr int64_t largest_integer = 1 << 20;
constexpr double largest_factor = 1e30;

std::string_view trimmed(std::string_view text, std::string_view margin = " \t\r\n") {
  const size_t first = text.find_first_not_of(margin);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(margin) - first + 1);
}

// Splits at each of `separators` that is outside brackets.
std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '(' || text[i] == '[') ++depth;
    if (text[i] == ')' || text[i] == ']') --depth;
    if (depth == 0 && separators.find(text[i]) != std::string_view::npos) {
      parts.push_back(trimmed(text.substr(start, i - start)));
      start = i + 1;
    }
  }
  parts.push_back(trimmed(text.substr(start)));
  return parts;
}

}  // namespace

Arguments::Arguments(std::string_view list) {
  for (const std::string_view item : split(list, ",")) {
    if (!item.empty()) add(item);
  }
}

void Arguments::add(std::string_view item) {
  const size_t equals = item.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format(
        "'{}' is not KEY=VALUE. Write parameters as in size=64, and a list as in kernel=1x7",
        item));
  }
  const std::string_view key = trimmed(item.substr(0, equals));
  if (!values_.emplace(key, trimmed(item.substr(equals + 1), " \t\"'")).second) {
    throw InputError(fmt::format("'{}' is given twice. Keep one", key));
  }
}

Arguments Arguments::over(const Arguments& defaults) const {
  std::vector<std::string> keys;
  keys.reserve(defaults.values_.size());
  for (const auto& [key, value] : defaults.values_) keys.push_back(key);

  Arguments merged = defaults;
  for (const auto& [key, value] : values_) {
    if (!defaults.values_.contains(key)) {
      throw InputError(fmt::format("unknown parameter '{}'. Did you mean '{}'? The model takes {}",
                                   key, nearest_word(key, keys), fmt::join(keys, ", ")));
    }
    merged.values_[key] = value;
  }
  return merged;
}

std::vector<int64_t> Arguments::integers(const std::string& key, int64_t least) const {
  std::vector<int64_t> numbers;
  for (const std::string_view part : split(trimmed(text(key), "()[]"), ",x")) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(part.begin(), part.end(), number);
    if (error != std::errc() || end != part.end() || number < least || number > largest_integer) {
      reject(key, fmt::format("Use whole numbers from {} to {}", least, largest_integer));
    }
    numbers.push_back(number);
  }
  return numbers;
}

int64_t Arguments::integer(const std::string& key) const {
  const std::vector<int64_t> numbers = integers(key, 1);
  if (numbers.size() != 1) reject(key, "Use one number");
  return numbers.front();
}

std::vector<int64_t> Arguments::pair(const std::string& key) const {
  const std::vector<int64_t> numbers = integers(key, 1);
  if (numbers.size() > 2) reject(key, "Use one number, or HEIGHTxWIDTH");
  return {numbers.front(), numbers.back()};
}

float Arguments::factor(const std::string& key) const {
  const std::string_view digits = text(key);
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  const bool is_in_range = number >= 0 && number <= largest_factor;
  if (error != std::errc() || end != digits.end() || !is_in_range) {
    reject(key, fmt::format("Use a number from 0 to {}, such as 1e-39", largest_factor));
  }
  return static_cast<float>(number);
}

bool Arguments::flag(const std::string& key) const {
  return choice(key, {"false", "true", "no", "yes", "0", "1"}) % 2 == 1;
}

size_t Arguments::choice(const std::string& key, const std::vector<std::string>& words) const {
  const auto found = std::ranges::find(words, text(key));
  if (found == words.end()) reject(key, fmt::format("Use one of {}", fmt::join(words, ", ")));
  return found - words.begin();
}

void Arguments::reject(const std::string& key, std::string_view requirement) const {
  throw InputError(fmt::format("{} cannot be '{}'. {}", key, text(key), requirement));
}

Spec parse_spec(std::string_view location) {
  const std::string lower = ascii_lower_case(std::string(location));
  std::string_view text = trimmed(lower);
  if (text.starts_with(zoo_prefix)) text.remove_prefix(zoo_prefix.size());

  const size_t open = text.find('(');
  Spec spec{.name = std::string(trimmed(text.substr(0, open)))};
  if (open == std::string_view::npos) return spec;
  if (!text.ends_with(')')) throw InputError("the parameters must end with ')'");
  spec.arguments = Arguments(text.substr(open + 1, text.size() - open - 2));
  return spec;
}

}  // namespace perfdiff::model::zoo
