#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/report/page.h"
#include "cli/report/repro_case.h"

// Is an op as much slower alone as it was in its model?
namespace perfdiff::report {

enum class Reproduction {
  reproduced,
  partly,  // it is slower alone, by less than the square root of the factor in the model
  not_reproduced,
  inconclusive,
  not_slower,  // in the model either
};

std::string_view name_of(Reproduction reproduction);  // "not-reproduced"

struct ReproReport {
  ReproCase repro;
  SavedRun source;
  std::string folder;
  std::vector<std::string> files;
  ComparisonReport alone;  // of the profiles from own_work_of()
  std::vector<std::string> warnings;
};

// A lone op's profile, in which a call takes only the time of its own work, and counts as many
// samples as it did in the model.
Profile own_work_of(Profile lone, const ReproSide& side);

// What the lone op's layer ran.
Choice lone_choice(const Profile& lone, const Summary& summary);

Reproduction reproduction_of(const ReproReport& report);

// Those of the report and its measurement, and where a side ran another kernel than in the model.
std::vector<std::string> warnings_of(const ReproReport& report);

std::string terminal_text(const ReproReport& report, const Screen& screen);
std::string json_text(const ReproReport& report);

// For a bug report. It holds no path, and of the model only the op's name and shape.
std::string readme_text(const ReproReport& report);

}  // namespace perfdiff::report
