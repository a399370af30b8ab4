#pragma once

#include <string>

#include "cli/report/page.h"
#include "cli/report/report.h"

namespace perfdiff::report {

enum class Detail { brief, all };  // `all` lists every group or op

std::string terminal_text(const ComparisonReport& report, const Screen& screen, Detail detail);
std::string terminal_text(const ProfileReport& report, const Screen& screen, Detail detail);

}  // namespace perfdiff::report
