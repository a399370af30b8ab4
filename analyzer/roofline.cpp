#include "analyzer/roofline.h"

#include <algorithm>

namespace perfdiff {
namespace {

// That of the largest working set that the bytes fill. A cache can end anywhere between two
// measured sets, so the next one up could be slower than what the op gets, and a roof is an upper
// bound.
double bandwidth_for(double bytes, const std::vector<Bandwidth>& bandwidths) {
  double found = bandwidths.empty() ? 0 : bandwidths.front().bytes_per_second;
  for (const Bandwidth& bandwidth : bandwidths) {
    if (bandwidth.working_set_bytes <= bytes) found = bandwidth.bytes_per_second;
  }
  return found;
}

}  // namespace

std::string_view name_of(Roof roof) { return roof == Roof::compute ? "compute" : "memory"; }

std::optional<RooflinePosition> place_on_roofline(const Op& op, double seconds_per_call,
                                                  const Roofline& roofline) {
  if (!op.flops || !op.bytes || seconds_per_call <= 0) return std::nullopt;
  const double bandwidth = bandwidth_for(*op.bytes, roofline.bandwidths);
  if (bandwidth <= 0 || roofline.flops_per_second <= 0) return std::nullopt;
  // In times, not FLOP/s, so that an op that only copies has a place too.
  const double compute_seconds = *op.flops / roofline.flops_per_second;
  const double memory_seconds = *op.bytes / bandwidth;
  return RooflinePosition{
      .bound_by = compute_seconds > memory_seconds ? Roof::compute : Roof::memory,
      .share = std::max(compute_seconds, memory_seconds) / seconds_per_call};
}

}  // namespace perfdiff
