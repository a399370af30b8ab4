#pragma once

#include <span>
#include <vector>

namespace perfdiff::compiler {

// The values that an activation is quantized over. Zero is always among them.
struct ValueRange {
  float low = 0;
  float high = 0;
};

// Counts an activation's magnitudes, to find where cutting off its tail loses least.
class MagnitudeHistogram {
 public:
  explicit MagnitudeHistogram(ValueRange whole);

  void add(std::span<const float> values, double weight);

  // The part of the whole range whose 256 levels have the least KL divergence from the counts.
  ValueRange best_range() const;

 private:
  ValueRange range_of(size_t bins) const;
  double divergence(size_t bins) const;

  ValueRange whole_;
  double bin_width_;
  std::vector<double> counts_;
};

}  // namespace perfdiff::compiler
