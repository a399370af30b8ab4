#pragma once

#include <string>

#include "compiler_core/kernels/implementation.h"

// Schedules as reports and tuning logs spell them: "vectors=2 rows=6 unroll=4 prefetch".
namespace perfdiff::compiler {

std::string schedule_text(const Schedule& schedule);

// Throws InputError for a word that it does not know, and for a count out of range.
Schedule parse_schedule(const std::string& text);

}  // namespace perfdiff::compiler
