#pragma once

#include <optional>
#include <span>

#include "analyzer/interval.h"

namespace perfdiff::stats {

// Student's interval around `estimate`, a positive number, from one logarithm of it a launch. It
// misses the truth with probability `error_rate`. Absent with fewer than two launches.
std::optional<Interval> t_interval(double estimate, std::span<const double> logs,
                                   double error_rate);

}  // namespace perfdiff::stats
