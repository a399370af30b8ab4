#pragma once

namespace perfdiff {

// A confidence interval.
struct Interval {
  double low = 0;
  double high = 0;

  bool operator==(const Interval&) const = default;
};

}  // namespace perfdiff
