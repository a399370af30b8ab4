#include "collector/config/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <vector>

#include "collector/config/words.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"
#include "compiler_core/model/zoo/zoo.h"

namespace perfdiff {
namespace {

using Path = std::filesystem::path;
using Words = std::vector<std::string>;

constexpr int64_t most_threads = 1024;
constexpr int64_t largest_dimension = (int64_t{1} << 31) - 1;
constexpr double longest_timeout_seconds = 1e6;

// A value as the user gave it.
struct Given {
  const std::string& text;
  const Path& folder;
};

std::string lower(const std::string& text) { return boost::to_lower_copy(text); }

bool is_among(const std::string& word, const Words& words) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<Path> folder_in_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return std::filesystem::absolute(value);
}

template <typename Number>
std::optional<Number> number_in(const std::string& text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return number;
}

std::optional<bool> switch_in(const std::string& text) {
  if (is_among(lower(text), {"on", "true", "yes", "1"})) return true;
  if (is_among(lower(text), {"off", "false", "no", "0"})) return false;
  return std::nullopt;
}

std::string default_cache() {
  if (const char* value = std::getenv("PERFDIFF_CACHE"); value && switch_in(value) == false) {
    return "off";
  }
  if (const auto folder = folder_in_variable("PERFDIFF_CACHE")) return *folder;
  if (const auto folder = folder_in_variable("XDG_CACHE_HOME")) return *folder / "perfdiff";
  if (const auto folder = folder_in_variable("HOME")) return *folder / ".cache/perfdiff";
  return "off";
}

// ".." stays, because dropping it with the name before it would be wrong after a symbolic link.
std::string resolve_path(const Given& given) {
  const std::optional<Path> home = folder_in_variable("HOME");
  const bool from_home = home && given.text.starts_with("~/");
  Path path;
  for (const Path& part :
       from_home ? *home / ("." + given.text.substr(1)) : given.folder / given.text) {
    if (part != ".") path /= part;
  }
  return path;
}

std::string resolve_model(const Given& given) {
  if (!is_zoo_model(given.text)) return resolve_path(given);
  return std::string(model::zoo_prefix) + given.text.substr(model::zoo_prefix.size());
}

template <int64_t Largest>
std::string resolve_count(const Given& given) {
  const std::optional<int64_t> count = number_in<int64_t>(given.text);
  if (!count || *count < 1 || *count > Largest) {
    throw InputError(fmt::format("use a whole number from 1 to {}.", Largest));
  }
  return std::to_string(*count);
}

std::string resolve_seconds(const Given& given) {
  const std::optional<double> seconds = number_in<double>(given.text);
  if (seconds && *seconds > 0 && *seconds <= longest_timeout_seconds) {
    return fmt::format("{}", *seconds);
  }
  throw InputError(fmt::format("use a number of seconds, with no unit, above 0 and up to {}.",
                               longest_timeout_seconds));
}

std::string resolve_switch(const Given& given) {
  const std::optional<bool> on = switch_in(given.text);
  if (!on) throw InputError("use on or off.");
  return *on ? "on" : "off";
}

std::string resolve_cache(const Given& given) {
  if (const std::optional<bool> on = switch_in(given.text)) return *on ? default_cache() : "off";
  return resolve_path(given);
}

std::string resolve_command(const Given& given) {
  Words words = split_words(given.text);
  if (words.empty()) throw InputError("give a command, or remove the key.");
  if (words.front().find('/') != std::string::npos) {
    words.front() = resolve_path({words.front(), given.folder});
  }
  return join_words(words);
}

std::string resolve_choice(const Given& given, const Words& available, const Words& reserved) {
  std::string choice = lower(given.text);
  if (is_among(choice, available)) return choice;
  throw InputError(fmt::format(
      "{}. Use {}.", is_among(choice, reserved) ? "not in this release" : "there is no such choice",
      fmt::join(available, " or ")));
}

std::string refuse_reserved_key(const Given& /*given*/) {
  throw InputError("this key is not in this release. Remove it.");
}

using Resolver = std::string (*)(const Given&);

// A name that ends with a dot stands for every key that it begins.
const std::map<std::string, Resolver>& resolvers() {
  static const std::map<std::string, Resolver> table = {
      {"model", resolve_model},
      {"runtime",
       [](const Given& given) {
         return resolve_choice(given, {"bundled"}, {"onnxruntime", "pytorch", "tvm", "command"});
       }},
      {"device", [](const Given& given) { return resolve_choice(given, {"cpu"}, {"cuda"}); }},
      {"precision",
       [](const Given& given) { return resolve_choice(given, {"model", "f32"}, {"int8", "f16"}); }},
      {"batch", resolve_count<largest_dimension>},
      {"threads", resolve_count<most_threads>},
      {"input.", resolve_path},
      {"dim.", resolve_count<largest_dimension>},
      {"fusion", resolve_switch},
      {"policy.", [](const Given& given) { return lower(given.text); }},
      {"worker", resolve_path},
      {"launcher", resolve_command},
      {"timeout", resolve_seconds},
      {"dump", resolve_path},
      {"cache", resolve_cache},
      {"calibration", refuse_reserved_key},
      {"tuning_log", refuse_reserved_key},
      {"python", refuse_reserved_key},
  };
  return table;
}

// "input." for "input.pixels", and a key with no dot as it is.
std::string family_of(const std::string& key) {
  const size_t dot = key.find('.');
  return dot == std::string::npos ? key : key.substr(0, dot + 1);
}

std::string unknown_key_message(const std::string& key) {
  const std::string name = key.substr(family_of(key).size());
  if (is_known_key(lower(name))) {
    return fmt::format("unknown key `{}`. Write `{}` alone, above any [section].", key, name);
  }
  Words candidates;
  for (const auto& [known, resolver] : resolvers()) {
    candidates.push_back(known.ends_with('.') ? known + name : known);
  }
  const std::string nearest = nearest_word(key, candidates);
  return fmt::format("unknown key `{}`. Did you mean `{}{}`?", key, nearest,
                     nearest.ends_with('.') ? "NAME" : "");
}

}  // namespace

std::string canonical_key(const std::string& key) {
  const std::string family = lower(family_of(key));
  return family == "policy." ? lower(key) : family + key.substr(family.size());
}

bool is_known_key(const std::string& key) {
  const std::string family = family_of(key);
  return resolvers().contains(family) && (!family.ends_with('.') || key != family);
}

std::string resolve_value(const std::string& key, const std::string& value, const Path& folder) {
  if (key.empty()) throw InputError("there is no key before the =. Write KEY = VALUE.");
  if (!is_known_key(key)) throw InputError(unknown_key_message(key));
  if (value.empty()) {
    throw InputError(fmt::format("`{}` has no value. Give it one, or remove it.", key));
  }
  try {
    return resolvers().at(family_of(key))({value, folder});
  } catch (const InputError& error) {
    throw InputError(fmt::format("`{} = {}`: {}", key, value, error.what()));
  }
}

std::map<std::string, std::string> default_keys() {
  return {{"runtime", "bundled"}, {"device", "cpu"},  {"precision", "model"},    {"threads", "1"},
          {"fusion", "on"},       {"timeout", "600"}, {"cache", default_cache()}};
}

bool is_zoo_model(const std::string& location) {
  return lower(location).starts_with(model::zoo_prefix);
}

}  // namespace perfdiff
