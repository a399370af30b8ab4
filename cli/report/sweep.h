#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/report/page.h"
#include "cli/report/report.h"

// One comparison for each value of a config key.
namespace perfdiff::report {

struct SweepPoint {
  std::string value;
  ComparisonReport report;
};

struct SweepReport {
  std::string key;
  std::vector<SweepPoint> points;       // in the user's order
  std::vector<std::string> unmeasured;  // the values from the one that failed on
};

// The first point at which the total regressed, or null.
const SweepPoint* start_of(const SweepReport& sweep);

std::string terminal_text(const SweepReport& sweep, const Screen& screen);
std::string json_text(const SweepReport& sweep);

}  // namespace perfdiff::report
