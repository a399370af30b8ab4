#include "collector/import/table/numbers.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <string>

#include "collector/import/table/text.h"
#include "compiler_core/model/error.h"

namespace perfdiff::importers::table {
namespace {

constexpr std::string_view digits = "0123456789";

size_t digits_at(std::string_view text, size_t start) {
  return std::min(text.find_first_not_of(digits, start), text.size()) - start;
}

// The length of the mark between two groups of digits that the text starts with, if it does.
size_t group_mark_length(std::string_view text) {
  for (const std::string_view mark : {",", ".", " ", "'", "\u00A0", "\u202F", "\u2019"}) {
    if (text.starts_with(mark) && digits_at(text, mark.size()) == 3) return mark.size();
  }
  return 0;
}

}  // namespace

std::optional<char> decimal_mark_of(std::string_view cell) {
  const size_t first = cell.find_first_of(".,");
  const size_t last = cell.find_last_of(".,");
  if (last == std::string_view::npos) return {};
  const char mark = cell[last];
  if (first != last && cell[first] == mark) return mark == '.' ? ',' : '.';
  const bool may_group = first == last && first >= 1 && first <= 3 && !cell.starts_with('0') &&
                         digits_at(cell, last + 1) == 3 && last + 4 == cell.size();
  return may_group ? std::nullopt : std::optional(mark);
}

std::optional<double> number_in(std::string_view cell, char decimal_mark) {
  cell = trimmed(cell);
  if (cell.empty() || !has("0123456789-.", cell.substr(0, 1))) return {};
  decimal_mark = decimal_mark_of(cell).value_or(decimal_mark);
  if (cell.ends_with('%')) cell = trimmed(cell.substr(0, cell.size() - 1));
  std::string plain;
  while (!cell.empty()) {
    const bool is_decimal = cell.front() == decimal_mark;
    const size_t skipped = is_decimal ? 0 : group_mark_length(cell);
    if (skipped == 0) plain += is_decimal ? '.' : cell.front();
    cell.remove_prefix(std::max<size_t>(skipped, 1));
  }
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (error != std::errc() || *end != '\0' || !std::isfinite(value)) return {};
  return value;
}

std::optional<double> microseconds_in(std::string_view unit) {
  if (is_one_of(unit, "ns|nsec")) return 1e-3;
  if (is_one_of(unit, "us|usec|\u00B5s|\u03BCs|\u039Cs")) return 1;
  if (is_one_of(unit, "ms|msec")) return 1e3;
  if (is_one_of(unit, "s|sec")) return 1e6;
  return {};
}

double checked_time(std::optional<double> us, std::string_view what) {
  constexpr double month_us = 31 * 24 * 3600e6;
  if (us && *us >= 0 && *us < month_us) return *us;
  throw InputError(fmt::format("{} is not a time. Correct it, or record the file again.", what));
}

}  // namespace perfdiff::importers::table
