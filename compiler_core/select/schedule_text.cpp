#include "compiler_core/select/schedule_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "compiler_core/model/error.h"

namespace perfdiff::compiler {
namespace {

struct ScheduleCount {
  std::string_view name;
  int64_t Schedule::* member;
  int64_t most;
};

// Tiles and unrolled loops are written out in full, so a wild count would exhaust memory.
constexpr int64_t largest_register_tile = 128;
constexpr std::array<ScheduleCount, 8> schedule_counts = {{{"vectors", &Schedule::vectors, 32},
                                                           {"tile", &Schedule::tile, 4},
                                                           {"rows", &Schedule::rows, 64},
                                                           {"block", &Schedule::block, 1 << 30},
                                                           {"unroll", &Schedule::unroll, 32},
                                                           {"down", &Schedule::down, 32},
                                                           {"across", &Schedule::across, 32},
                                                           {"split", &Schedule::split, 256}}};

void read_count(std::string_view word, Schedule& schedule) {
  const std::string_view name = word.substr(0, word.find('='));
  const auto* const count = std::ranges::find(schedule_counts, name, &ScheduleCount::name);
  if (count == schedule_counts.end() || name == word) {
    throw InputError(fmt::format("'{:.40}' is no part of a schedule", word));
  }
  int64_t& value = schedule.*count->member;
  const auto [end, error] = std::from_chars(word.begin() + name.size() + 1, word.end(), value);
  if (error != std::errc() || end != word.end() || value < 1 || value > count->most) {
    throw InputError(fmt::format("in '{:.40}', {} must be from 1 to {}", word, name, count->most));
  }
}

}  // namespace

std::string schedule_text(const Schedule& schedule) {
  constexpr Schedule plain;
  std::vector<std::string> words;
  if (schedule.vectors == 0) words.emplace_back("scalar");
  for (const ScheduleCount& count : schedule_counts) {
    if (schedule.*count.member <= plain.*count.member) continue;
    words.push_back(fmt::format("{}={}", count.name, schedule.*count.member));
  }
  if (schedule.prefetch) words.emplace_back("prefetch");
  return fmt::to_string(fmt::join(words, " "));
}

Schedule parse_schedule(const std::string& text) {
  Schedule schedule;
  bool is_scalar = false;
  std::istringstream words(text);
  words.imbue(std::locale::classic());
  for (std::string word; words >> word;) {
    if (word == "prefetch") {
      schedule.prefetch = true;
    } else if (word == "scalar") {
      is_scalar = true;
    } else {
      read_count(word, schedule);
    }
  }
  if (is_scalar != (schedule.vectors == 0)) {
    throw InputError("a schedule has either 'scalar' or 'vectors=N'");
  }
  if (schedule.tile % 2 != 0) throw InputError("tile must be 2 or 4");
  if (schedule.vectors * schedule.rows > largest_register_tile) {
    throw InputError(fmt::format("vectors times rows must be {} or less", largest_register_tile));
  }
  return schedule;
}

}  // namespace perfdiff::compiler
