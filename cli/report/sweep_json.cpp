#include <nlohmann/json.hpp>

#include "cli/report/json.h"
#include "cli/report/sweep.h"

namespace perfdiff::report {

std::string json_text(const SweepReport& sweep) {
  nlohmann::json json = {{"key", sweep.key},
                         {"starts_at", nullptr},
                         {"unmeasured", sweep.unmeasured},
                         {"points", nlohmann::json::array()}};
  if (const SweepPoint* start = start_of(sweep)) json["starts_at"] = start->value;
  for (const SweepPoint& point : sweep.points) {
    json["points"].push_back(
        {{"value", point.value}, {"report", nlohmann::json::parse(json_text(point.report))}});
  }
  return document({{"sweep", std::move(json)}});
}

}  // namespace perfdiff::report
