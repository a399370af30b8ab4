#include "collector/import/averages.h"

#include <cmath>
#include "collector/profile/limits.h"

namespace perfdiff::importers {

Profile profile_of_rows(std::vector<TimedOp> rows, Timing timing, std::optional<double> total_us) {
  Profile profile{.timing = timing};
  Launch& launch = profile.launches.emplace_back();
  Iteration& iteration = launch.iterations.emplace_back();
  int64_t end_ns = 0;
  SpanCheck spans;
  for (TimedOp& row : rows) {
    spans.add(0, row.us * 1e3);
    const Span span{end_ns, std::llround(row.us * 1e3)};
    end_ns = end_of(span);
    iteration.ops.push_back({static_cast<int>(profile.ops.size()), span});
    profile.ops.push_back(std::move(row.op));
    launch.choices.push_back(std::move(row.choice));
  }
  if (total_us) SpanCheck().add(0, *total_us * 1e3);
  iteration.span.duration_ns = total_us ? std::llround(*total_us * 1e3) : end_ns;
  return profile;
}

}  // namespace perfdiff::importers
