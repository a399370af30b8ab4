#include "analyzer/stats/t_interval.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "analyzer/stats/averages.h"

namespace perfdiff::stats {
namespace {

// A few launches can agree by luck, or because the clock is coarse. The interval is never narrower
// than if one of them had been this far from the rest, with that spread known exactly.
constexpr double least_deviation = 0.02;

// Two launches give intervals so wide that their ends would overflow.
constexpr double widest_log_margin = 20;

using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace

std::optional<Interval> t_interval(double estimate, std::span<const double> logs,
                                   double error_rate) {
  if (logs.size() < 2) return std::nullopt;
  const double count = logs.size();
  const double centre = mean(logs);
  double squares = 0;
  for (const double value : logs) squares += (value - centre) * (value - centre);

  const double tail = error_rate / 2;
  const double t = -quantile(boost::math::students_t_distribution<double, Policy>(count - 1), tail);
  const double z = -quantile(boost::math::normal_distribution<double, Policy>(), tail);
  const double margin =
      std::max(t * std::sqrt(squares), z * least_deviation) / std::sqrt(count * (count - 1));
  const double factor = std::exp(std::min(margin, widest_log_margin));
  return Interval{estimate / factor, estimate * factor};
}

}  // namespace perfdiff::stats
