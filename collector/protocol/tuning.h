#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace perfdiff::protocol {

// How far the tuning of one workload has come. Times are of one call of one of its ops.
struct TunedWorkload {
  std::string op;
  std::string shape;
  std::vector<std::string> ops;
  bool covered = false;  // every implementation's heuristic has been tried
  int64_t tried = 0;
  int64_t untried = 0;
  std::optional<double> heuristic_us;
  std::optional<double> tuned_us;
  std::string implementation;  // with `schedule`, the best so far
  std::string schedule;
  std::vector<std::string> wrong;  // "direct vectors=2 rows=6"
};

// The protocol and `perfdiff tune --json` share this form. An unknown time is null.
void to_json(nlohmann::json& json, const TunedWorkload& workload);
void from_json(const nlohmann::json& json, TunedWorkload& workload);

}  // namespace perfdiff::protocol
