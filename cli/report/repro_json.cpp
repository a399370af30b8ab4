#include <nlohmann/json.hpp>

#include "cli/report/json.h"
#include "cli/report/repro.h"

namespace perfdiff::report {
namespace {

nlohmann::json kernel_time_json(double us, const Choice& choice) {
  return {{"us", us},
          {"implementation", choice.implementation},
          {"schedule", choice.schedule},
          {"schedule_source", choice.schedule_source}};
}

nlohmann::json alone_json(const ComparisonReport& alone) {
  const Comparison& comparison = alone.diagnosis.comparison;
  const Change& total = comparison.total;
  return {{"a", kernel_time_json(total.a_us, lone_choice(alone.a, comparison.a))},
          {"b", kernel_time_json(total.b_us, lone_choice(alone.b, comparison.b))},
          {"verdict", name_of(total.verdict)},
          {"ratio_low", total.interval ? nlohmann::json(total.interval->low) : nullptr},
          {"ratio_high", total.interval ? nlohmann::json(total.interval->high) : nullptr}};
}

}  // namespace

std::string json_text(const ReproReport& report) {
  const ReproCase& repro = report.repro;
  return document({{"run", report.source.id},
                   {"op", repro.b.op.name},
                   {"rule", repro.finding ? nlohmann::json(repro.finding->rule) : nullptr},
                   {"outcome", name_of(reproduction_of(report))},
                   {"out", report.folder},
                   {"files", report.files},
                   {"in_model",
                    {{"a", kernel_time_json(repro.a.us, repro.a.choice)},
                     {"b", kernel_time_json(repro.b.us, repro.b.choice)}}},
                   {"alone", alone_json(report.alone)},
                   {"warnings", warnings_of(report)}});
}

}  // namespace perfdiff::report
