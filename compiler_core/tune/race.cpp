#include "compiler_core/tune/race.h"

#include <algorithm>
#include <numeric>

namespace perfdiff::compiler {
namespace {

constexpr int least_laps = 5;
constexpr int most_laps = 32;
constexpr double enough_seconds = 0.03;  // of the first entrant's

// A first call also faults its pages in, so only a wide gap means anything that early.
double hopeless_ratio(int laps_run) {
  if (laps_run == 1) return 10;
  return laps_run < least_laps ? 2 : 1.25;
}

// Noise mostly slows a call, but the very fastest is often a lucky one.
double lower_quartile(std::vector<double> samples) {
  const auto quartile = samples.begin() + std::ssize(samples) / 4;
  std::ranges::nth_element(samples, quartile);
  return *quartile;
}

}  // namespace

std::vector<double> race(const std::vector<Entrant>& entrants, size_t incumbents) {
  std::vector<std::vector<double>> samples(entrants.size());
  std::vector<double> seconds(entrants.size());
  std::vector<size_t> running(entrants.size());
  std::iota(running.begin(), running.end(), 0);
  for (int lap = 1; lap <= most_laps; ++lap) {
    for (const size_t entrant : running) {
      samples[entrant].push_back(entrants[entrant].time_call());
      seconds[entrant] = lower_quartile(samples[entrant]);
    }
    if (lap >= least_laps && lap * seconds[0] >= enough_seconds) break;
    const double bar =
        hopeless_ratio(lap) * *std::max_element(&seconds[0], &seconds[0] + incumbents);
    // A first call that is quick anyway costs little to repeat.
    std::erase_if(running, [&](size_t entrant) {
      return std::ranges::min(samples[entrant]) > bar &&
             (lap > 1 || seconds[entrant] > enough_seconds);
    });
  }
  return seconds;
}

}  // namespace perfdiff::compiler
