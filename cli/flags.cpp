#include "cli/flags.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>

#include "collector/measure/measure.h"
#include "compiler_core/model/error.h"

namespace perfdiff::cli {
namespace {

constexpr double longest_budget_seconds = 1e6;

template <typename Number>
std::optional<Number> number_from(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

// A finite number that is not negative, with or without its unit after it.
std::optional<double> amount_from(std::string_view text, char unit) {
  if (text.ends_with(unit)) text.remove_suffix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  const std::optional<double> number = number_from<double>(text);
  return number && std::isfinite(*number) && *number >= 0 ? number : std::nullopt;
}

}  // namespace

Flag all_flag() { return {"all", "", "List every op, not only those that matter most"}; }

Flag budget_flag() {
  return {
      "budget", "SECONDS",
      fmt::format("Stop measuring after this long, if no clear answer comes sooner (default {})",
                  MeasureOptions().budget_seconds)};
}

Flag db_flag() {
  return {"db", "FILE", fmt::format("The store of runs (default {})", report::default_store)};
}

Flag html_flag() {
  return {"html", "FILE", "Write one page for a browser too, with a flame graph and timelines"};
}

Flag set_flag() { return {"set", "KEY=VALUE", "Override a config key. Can be repeated"}; }

std::vector<Flag> side_set_flags() {
  return {set_flag(),
          {"set-a", "KEY=VALUE", "The same, for A alone. It wins over --set"},
          {"set-b", "KEY=VALUE", "The same, for B alone"}};
}

Flag no_verify_flag() { return {"no-verify", "", "Skip the experiments that test the findings"}; }

report::Detail detail_of(const Arguments& arguments) {
  return arguments.has("all") ? report::Detail::all : report::Detail::brief;
}

std::string store_file(const Arguments& arguments) {
  return arguments.last("db").value_or(std::string(report::default_store));
}

std::optional<double> budget_seconds(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.last("budget");
  if (!text) return std::nullopt;
  const std::optional<double> seconds = amount_from(*text, 's');
  if (!seconds || *seconds > longest_budget_seconds) {
    throw InputError(
        fmt::format("--budget cannot be '{}'. Give seconds, from 0 to {:.0f}, as in --budget 60.",
                    *text, longest_budget_seconds));
  }
  return seconds;
}

std::optional<double> threshold_of(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.last("threshold");
  if (!text) return std::nullopt;
  const std::optional<double> percent = amount_from(*text, '%');
  if (!percent || *percent == 0 || *percent >= 100) {
    throw InputError(
        fmt::format("--threshold cannot be '{}'. Give a percentage above 0 and under 100, as in "
                    "--threshold 2%.",
                    *text));
  }
  if (*percent < 1 && !text->ends_with('%')) {
    throw InputError(fmt::format("--threshold {0} could mean {1:g}% or {0}%. Write one of those.",
                                 *text, 100 * *percent));
  }
  return *percent / 100;
}

std::optional<double> drift_of(const Arguments& arguments) {
  const std::optional<std::string> text = arguments.last("drift");
  if (!text) return std::nullopt;
  constexpr std::string_view times = "×";
  std::string_view number = *text;
  if (number.ends_with(times)) number.remove_suffix(times.size());
  const bool is_percentage = number.ends_with('%');
  std::optional<double> factor = amount_from(number, is_percentage ? '%' : 'x');
  if (factor && is_percentage) factor = 1 + *factor / 100;
  if (factor > 1) return factor;
  throw InputError(fmt::format(
      "--drift cannot be '{}'. Give a factor above 1, as in --drift 1.2, or a percentage, as in "
      "--drift 20%.",
      *text));
}

std::vector<std::string> split_values(const std::string& list) {
  std::vector<std::string> values(1);
  int depth = 0;
  char open_quote = 0;
  for (const char letter : list) {
    if (open_quote != 0) {
      if (letter == open_quote) open_quote = 0;
    } else if ((letter == '"' || letter == '\'') && boost::trim_copy(values.back()).empty()) {
      open_quote = letter;
    } else if (letter == '(' || letter == ')') {
      depth += letter == '(' ? 1 : -1;
    } else if (letter == ',' && depth <= 0) {
      values.emplace_back();
      continue;
    }
    values.back() += letter;
  }
  std::erase_if(values, [](const std::string& value) { return boost::trim_copy(value).empty(); });
  return values;
}

std::optional<int64_t> whole_number(const std::string& text) { return number_from<int64_t>(text); }

}  // namespace perfdiff::cli
