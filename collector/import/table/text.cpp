#include "collector/import/table/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "compiler_core/model/error.h"

namespace perfdiff::importers::table {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr size_t head_bytes = 1024;
constexpr size_t longest_printed_json = 1 << 16;
constexpr int64_t most_lines = 10'000'000;

int depth_change(char c) {
  if (c == '(' || c == '[' || c == '{') return 1;
  return c == ')' || c == ']' || c == '}' ? -1 : 0;
}

// "[05/08/2024-14:05:14]", "2024-05-08T14:05:14.1Z", "05-08", "14:05:14.123"
bool is_time_stamp(std::string_view word) {
  if (word.size() < 5 || word.find_first_not_of("[]0123456789-/:.,TZ") != nowhere) return false;
  return std::ranges::count(word, ':') == 2 || std::ranges::count(word, '-') == 2;
}

// With the one space after it, so that the columns of all lines stay in line.
size_t prefix_length(std::string_view line) {
  constexpr std::string_view spaced_level = "[ INFO ] ";
  if (line.starts_with(spaced_level)) return spaced_level.size();
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  if (is_time_stamp(word) || is_one_of(word, "#|[I]|[TRT]|[INFO]|INFO:"))
    return std::min(word.size() + 1, line.size());
  // Android's log: "05-08 14:05:14.123  512  512 I tflite  : ".
  const size_t tag = line.substr(0, 48).find(" I tflite");
  const size_t colon = tag == nowhere ? nowhere : line.find(':', tag);
  return colon == nowhere ? 0 : colon + 1;
}

// Where the first bracket is closed.
size_t end_of_json(std::string_view text) {
  int depth = 0;
  bool is_in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') {
      is_in_string = !is_in_string;
    } else if (is_in_string) {
      i += text[i] == '\\' ? 1 : 0;
    } else {
      depth += depth_change(text[i]);
      if (depth == 0) return i + 1;
    }
  }
  return nowhere;
}

// As when a script prints its settings as JSON, and its log comes after them.
bool has_lines_after_json(std::string_view text) {
  const size_t end = end_of_json(text.substr(0, longest_printed_json));
  const size_t next = text.find_first_not_of(" \t\r", end);
  return next != nowhere && text[next] == '\n';
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const size_t first = text.find_first_not_of(blanks);
  if (first == nowhere) return text.substr(0, 0);
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string_view first_held(std::string_view text, std::string_view parts) {
  for (const std::string_view part : pieces_of(parts, "|")) {
    if (has(text, part)) return part;
  }
  return {};
}

bool is_one_of(std::string_view word, std::string_view list) {
  for (size_t start = 0; start < list.size();) {
    const std::string_view item = before(list.substr(start), "|");
    if (item == word) return true;
    start += item.size() + 1;
  }
  return false;
}

std::string_view after(std::string_view text, std::string_view marker) {
  const size_t start = text.find(marker);
  if (start == nowhere) return {};
  text.remove_prefix(start + marker.size());
  return trimmed(text.substr(0, text.find_first_of("\r\n")));
}

std::vector<std::string_view> pieces_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t start = text.find_first_not_of(separators); start != nowhere;) {
    const size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::vector<std::string_view> outer_pieces_of(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> pieces;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += depth_change(text[i]);
    if (depth > 0 || i < start || !text.substr(i).starts_with(separator)) continue;
    pieces.push_back(trimmed(text.substr(start, i - start)));
    start = i + separator.size();
  }
  pieces.push_back(trimmed(text.substr(start)));
  return pieces;
}

std::string_view enclosed(std::string_view text) {
  const size_t open = text.find_first_of("([{");
  if (open == nowhere) return {};
  size_t close = open;
  for (int depth = 0; close < text.size(); ++close) {
    depth += depth_change(text[close]);
    if (depth == 0) break;
  }
  return text.substr(open + 1, close - open - 1);
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  for (const char c : lowered(text)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_letter = std::isalnum(byte) != 0 || c == '%' || byte >= 0x80;
    if (is_letter && !is_in_word) words.emplace_back();
    if (is_letter) words.back() += c;
    is_in_word = is_letter;
  }
  return words;
}

std::string key_of(std::string_view text) {
  std::string key;
  for (const std::string& word : words_of(text)) key += word;
  return key;
}

std::vector<int64_t> integers_in(std::string_view text) {
  std::vector<int64_t> integers;
  for (const std::string& word : words_of(text)) {
    int value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc() && *end == '\0') integers.push_back(value);
  }
  return integers;
}

std::optional<double> leading_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !std::isfinite(value)) return {};
  return value;
}

bool is_json(std::string_view text) {
  // A log can begin with a dict or an array that Python printed.
  const std::string_view head = trimmed(text.substr(0, head_bytes));
  if (!head.starts_with('[') && !head.starts_with('{')) return false;
  const size_t content = head.find_first_not_of("[]{} \t\r\n");
  if (content == nowhere) return true;
  return head[content] == '"' && has(head.substr(0, content), "{") &&
         !has_lines_after_json(trimmed(text));
}

std::vector<std::string_view> log_lines(std::string_view text) {
  if (is_json(text) || text.substr(0, head_bytes).find('\0') != nowhere) return {};
  const char line_end = has(text, "\n") ? '\n' : '\r';
  if (std::ssize(text) > most_lines && std::ranges::count(text, line_end) > most_lines) {
    throw InputError(fmt::format(
        "it has more than {} lines, which is the limit for a table or a log. Keep only the table.",
        most_lines));
  }
  std::vector<std::string_view> lines;
  for (size_t start = 0; start < text.size();) {
    std::string_view line = text.substr(start, text.find(line_end, start) - start);
    start += line.size() + 1;
    while (line.ends_with('\r')) line.remove_suffix(1);
    while (const size_t length = prefix_length(line)) line.remove_prefix(length);
    lines.push_back(line);
  }
  return lines;
}

}  // namespace perfdiff::importers::table
