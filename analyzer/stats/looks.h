#pragma once

#include <algorithm>
#include <array>

// Testing after every launch would in time find a change in anything. So the data are tested only
// at planned launch counts and once more at the end, and these looks share one allowance for error.
namespace perfdiff::stats {

constexpr double false_alarm_rate = 0.005;

constexpr std::array planned_looks{3, 4, 6, 8, 11, 14, 18, 23, 28, 36, 48, 64, 100, 200, 400};

// The total has half of the allowance and the groups share the other half. These are for a half.
constexpr double error_rate_of_planned_look = false_alarm_rate / 2 / (planned_looks.size() + 1);

constexpr int looks_within(int launches) {
  return std::ranges::upper_bound(planned_looks, launches) - planned_looks.begin();
}

constexpr bool is_planned_look(int launches) {
  return std::ranges::binary_search(planned_looks, launches);
}

// When the budget ends first, the last look inherits the shares of those that never came.
constexpr double error_rate_of_last_look(int launches) {
  return false_alarm_rate / 2 - looks_within(launches) * error_rate_of_planned_look;
}

}  // namespace perfdiff::stats
