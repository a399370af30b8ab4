#include "collector/protocol/tuning.h"

#include <nlohmann/json.hpp>

#include "collector/profile/json_numbers.h"

namespace perfdiff::protocol {

void to_json(nlohmann::json& json, const TunedWorkload& workload) {
  const auto or_null = [](std::optional<double> us) {
    return us ? nlohmann::json(*us) : nlohmann::json();
  };
  json = {{"op", workload.op},
          {"shape", workload.shape},
          {"ops", workload.ops},
          {"covered", workload.covered},
          {"tried", workload.tried},
          {"untried", workload.untried},
          {"heuristic_us", or_null(workload.heuristic_us)},
          {"tuned_us", or_null(workload.tuned_us)},
          {"implementation", workload.implementation},
          {"schedule", workload.schedule},
          {"wrong", workload.wrong}};
}

void from_json(const nlohmann::json& json, TunedWorkload& workload) {
  const auto time = [&](const char* field) {
    return json.at(field).is_null() ? std::nullopt : std::optional(json[field].get<double>());
  };
  workload = {.op = json.at("op"),
              .shape = json.at("shape"),
              .ops = json.at("ops"),
              .covered = json.at("covered"),
              .tried = integer_from<uint32_t>(json.at("tried")),
              .untried = integer_from<uint32_t>(json.at("untried")),
              .heuristic_us = time("heuristic_us"),
              .tuned_us = time("tuned_us"),
              .implementation = json.at("implementation"),
              .schedule = json.at("schedule"),
              .wrong = json.at("wrong")};
}

}  // namespace perfdiff::protocol
