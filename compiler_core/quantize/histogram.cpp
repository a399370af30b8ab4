#include "compiler_core/quantize/histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace perfdiff::compiler {
namespace {

constexpr size_t histogram_bins = 2048;
constexpr size_t candidate_step = 32;  // in bins; the divergence is flat near its least
constexpr size_t byte_levels = 256;

}  // namespace

MagnitudeHistogram::MagnitudeHistogram(ValueRange whole)
    : whole_(whole),
      bin_width_(static_cast<double>(std::max(-whole.low, whole.high)) / histogram_bins),
      counts_(histogram_bins) {}

void MagnitudeHistogram::add(std::span<const float> values, double weight) {
  if (bin_width_ == 0) return;
  const double bins_a_unit = 1 / bin_width_;
  for (const float value : values) {
    // Zero is exact in any range, and a ReLU's mass there would drown the rest.
    if (value == 0) continue;
    counts_[static_cast<int>(std::min(std::abs(value) * bins_a_unit, histogram_bins - 1.0))] +=
        weight;
  }
}

ValueRange MagnitudeHistogram::range_of(size_t bins) const {
  const auto limit = static_cast<float>(bin_width_ * static_cast<double>(bins));
  return {std::max(whole_.low, -limit), std::min(whole_.high, limit)};
}

// Between the first `bins` counts with the tail piled on the last, and those counts spread evenly
// over each level. The second is not scaled up for its missing tail, so a cut is never free.
double MagnitudeHistogram::divergence(size_t bins) const {
  const ValueRange range = range_of(bins);
  const double share = std::max(-range.low, range.high) / (double{range.high} - range.low);
  const auto levels = static_cast<size_t>(share * byte_levels);
  const std::span counts(counts_);
  const double tail = std::accumulate(counts.begin() + bins, counts.end(), 0.0);
  if (tail > 0 && counts[bins - 1] == 0) return std::numeric_limits<double>::infinity();

  double sum = 0;
  for (size_t level = 0; level < levels; ++level) {
    const size_t first = level * bins / levels;
    const std::span own = counts.subspan(first, (level + 1) * bins / levels - first);
    const auto filled = std::ranges::count_if(own, [](double count) { return count > 0; });
    const double total = std::accumulate(own.begin(), own.end(), 0.0);
    for (size_t at = 0; at < own.size(); ++at) {
      const double count = own[at] + (first + at + 1 == bins ? tail : 0);
      if (count > 0) sum += count * std::log(count * static_cast<double>(filled) / total);
    }
  }
  return sum;
}

ValueRange MagnitudeHistogram::best_range() const {
  if (bin_width_ == 0) return whole_;
  size_t best = histogram_bins;
  double least = divergence(best);
  for (size_t bins = best - candidate_step; bins >= byte_levels; bins -= candidate_step) {
    const double own = divergence(bins);
    if (own >= least) continue;
    least = own;
    best = bins;
  }
  return range_of(best);
}

}  // namespace perfdiff::compiler
