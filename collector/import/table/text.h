#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Picking apart what profilers print.
namespace perfdiff::importers::table {

std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// `parts` is a list such as "cudnn|cublas". Gives the first of them that the text has, or nothing.
std::string_view first_held(std::string_view text, std::string_view parts);
inline bool has_any(std::string_view text, std::string_view parts) {
  return !first_held(text, parts).empty();
}

// Whether a list such as "name|layer" has the word.
bool is_one_of(std::string_view word, std::string_view list);

// The rest of the line on which `marker` first appears, trimmed. Empty if it never does.
std::string_view after(std::string_view text, std::string_view marker);

// Up to the first `marker`, or all of it.
inline std::string_view before(std::string_view text, std::string_view marker) {
  return text.substr(0, text.find(marker));
}

// The pieces between any of the `separators`, less the empty ones.
std::vector<std::string_view> pieces_of(std::string_view text, std::string_view separators);

// The trimmed pieces between separators that no bracket encloses.
std::vector<std::string_view> outer_pieces_of(std::string_view text, std::string_view separator);

// What the first bracket of any kind encloses: "1, (2, 3)" for "f(1, (2, 3)) + g(4)".
std::string_view enclosed(std::string_view text);

// Its runs of letters and digits, in lower case. A percent sign counts as a letter.
std::vector<std::string> words_of(std::string_view text);

// Those words, joined: "Total Time" and "total_time" have the same key.
std::string key_of(std::string_view text);

// The whole numbers that stand as words: 1 and 8 for "float32[1, 8]".
std::vector<int64_t> integers_in(std::string_view text);

// The number that the text starts with, as C prints one.
std::optional<double> leading_number(std::string_view text);

// Whether it starts as a JSON object does, or an array of objects or arrays.
bool is_json(std::string_view text);

// Every line, less any time stamp, log level or comment mark. None for JSON or binary data. Throws
// InputError if there are too many.
std::vector<std::string_view> log_lines(std::string_view text);

}  // namespace perfdiff::importers::table
