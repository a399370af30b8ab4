#pragma once

#include "collector/profile/pair.h"
#include "tests/analyzer/simulation/builds.h"

namespace perfdiff::simulation {

// A shared machine. Spreads are standard deviations of logarithms.
struct Host {
  double drift = 0.2;           // of its speed, which wanders over tens of turns
  double jitter = 0.02;         // of one call
  double process_bias = 0.005;  // of one process, for life
  double op_bias = 0.02;        // of one op in one process
  double unlucky_rate = 0;      // how often a whole process is 10% slower
  double spike_rate = 0.1;      // how often a call is interrupted, on average for 30% of its time
  double gap_share = 0.002;     // time between ops
  int turns = 12;
  int iterations_per_turn = 1;
};

constexpr Host quiet_host{
    .drift = 0, .jitter = 0, .process_bias = 0, .op_bias = 0, .spike_rate = 0, .gap_share = 0};

using Pair = ProfilePair;

Pair measure(const Build& a, const Build& b, int launches, const Host& host = {},
             unsigned seed = 1);

// Asks the real stopping rule after each launch from the third on, as the collector does.
Pair measure_until_settled(const Build& a, const Build& b, const Host& host = {}, unsigned seed = 1,
                           int most_launches = 85);

}  // namespace perfdiff::simulation
