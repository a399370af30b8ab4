#pragma once

#include <vector>

#include "collector/profile/profile.h"

// Reduces each launch, with its drift and spikes, to one observation.
namespace perfdiff::stats {

struct LaunchTime {
  double us = 0;               // per sample
  std::vector<double> shares;  // of `us`, by op
};

struct PairedTimes {
  std::vector<LaunchTime> a;  // a[i] and b[i] took turns
  std::vector<LaunchTime> b;
};

// Launches with no steady-state iteration are left out.
std::vector<LaunchTime> time_launches(const Profile& profile);

// The indexes of the launches that were timed on both sides.
std::vector<size_t> paired_launches(const Profile& a, const Profile& b);

// The ratio within each pair comes from neighbouring turns, so the host's drift cancels.
PairedTimes time_launch_pairs(const Profile& a, const Profile& b);

}  // namespace perfdiff::stats
