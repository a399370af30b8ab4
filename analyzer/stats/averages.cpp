#include "analyzer/stats/averages.h"

#include <algorithm>
#include <numeric>

namespace perfdiff::stats {
namespace {

double trimmed_mean(std::vector<double>& values, size_t dropped_at_each_end) {
  std::ranges::sort(values);
  return mean(
      std::span(values).subspan(dropped_at_each_end, values.size() - 2 * dropped_at_each_end));
}

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double median(std::vector<double> values) { return trimmed_mean(values, (values.size() - 1) / 2); }

double midmean(std::vector<double> values) { return trimmed_mean(values, (values.size() + 1) / 4); }

}  // namespace perfdiff::stats
