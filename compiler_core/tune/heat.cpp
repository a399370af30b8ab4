#include "compiler_core/tune/heat.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler_core/tune/race.h"

namespace perfdiff::compiler {
namespace {

constexpr double ratio_that_wins = 0.97;

double to_nanosecond(double us) { return std::max(1.0, std::round(us * 1000)) / 1000; }

// The host's speed drifts from one heat to the next. So that the least time in the log is that of
// the schedule that won its races, a challenger's is the best's times their measured ratio. Of the
// two races, the worse counts.
std::optional<double> confirmed_us(const Heat& heat, const std::vector<double>& first,
                                   size_t challenger) {
  const size_t incumbents = heat.incumbent_us.size();
  const auto beats_own = [&](const std::vector<double>& seconds, size_t entrant) {
    return heat.keeps_any_time || seconds[entrant] < ratio_that_wins * seconds[incumbents - 1];
  };
  if (!beats_own(first, challenger)) return std::nullopt;

  std::vector<Entrant> finalists(heat.entrants.begin(), heat.entrants.begin() + incumbents);
  finalists.push_back(heat.entrants[challenger]);
  const std::vector<double> second = race(finalists, incumbents);
  if (!beats_own(second, incumbents)) return std::nullopt;
  const double ratio = std::max(first[challenger] / first[0], second.back() / second[0]);
  const double us = to_nanosecond(heat.incumbent_us.front() * ratio);
  return heat.keeps_any_time || us < heat.incumbent_us.back() ? std::optional(us) : std::nullopt;
}

}  // namespace

std::vector<Placing> run_heat(const Heat& heat) {
  const size_t incumbents = heat.incumbent_us.size();
  std::vector<double> seconds = race(heat.entrants, std::max<size_t>(incumbents, 1));
  std::vector<Placing> placings(heat.entrants.size() - incumbents);
  // A wrong schedule may be fast because it skips work, so the next fastest gets its chance.
  for (size_t attempt = 0; attempt < placings.size(); ++attempt) {
    const size_t fastest =
        std::min_element(seconds.begin() + incumbents, seconds.end()) - seconds.begin();
    const std::optional<double> us = incumbents == 0 ? to_nanosecond(1e6 * seconds[fastest])
                                                     : confirmed_us(heat, seconds, fastest);
    if (!us) break;
    if (heat.entrants[fastest].is_correct()) {
      placings[fastest - incumbents] = {Trial::Outcome::ok, *us};
      break;
    }
    placings[fastest - incumbents] = {Trial::Outcome::wrong};
    seconds[fastest] = std::numeric_limits<double>::infinity();
  }
  return placings;
}

}  // namespace perfdiff::compiler
