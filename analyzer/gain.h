#pragma once

#include <optional>
#include <set>
#include <string>

#include "analyzer/interval.h"
#include "collector/profile/pair.h"

// What a change to one build bought. In each pair, `a` is the build and `b` is the build with the
// change. A result is absent with fewer than two launch pairs. docs/statistics.md gives the method.
namespace perfdiff {

struct Estimate {
  double value = 0;
  Interval interval;

  Estimate scaled(double factor) const {
    return {value * factor, {interval.low * factor, interval.high * factor}};
  }
};

// Gains are shares of the whole time without the change, so they hold at any speed of the host.
std::optional<Estimate> total_gain(const ProfilePair& pair);
std::optional<Estimate> first_call_gain(const ProfilePair& pair);

// The gain in the groups that hold these ops of `a`, which is free of the other groups' noise.
std::optional<Estimate> gain_in_groups(const ProfilePair& pair, const std::set<std::string>& ops);
// Narrower still: in those of their ops that came, went or ran another kernel.
std::optional<Estimate> gain_in_changed_ops(const ProfilePair& pair,
                                            const std::set<std::string>& ops);

// The time of `a_op` over that of `b_op`.
std::optional<Estimate> speedup_of(const ProfilePair& pair, int a_op, int b_op);

// Whether both sides ran the same ops with the same kernels and layouts.
bool ran_alike(const ProfilePair& pair);

}  // namespace perfdiff
