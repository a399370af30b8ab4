#pragma once

#include <string>
#include <vector>

#include "compiler_core/compile.h"
#include "compiler_core/kernels/implementation.h"
#include "compiler_core/runtime/op_record.h"
#include "compiler_core/select/policy.h"

namespace perfdiff::compiler {

struct Selection {
  const Implementation* implementation = nullptr;
  Schedule schedule;
  ScheduleSource source = ScheduleSource::heuristic;
  std::string reason;  // for a fallback, the setting that chose it
  std::vector<RejectedImplementation> rejected;
  std::optional<LogLookup> tuning;
};

struct Selections {
  std::vector<Selection> by_op;
  bool searched = false;  // candidates were measured
  std::vector<std::string> warnings;
};

Selections select_all(const Program& program, const CompileOptions& options);

std::vector<std::string> implementation_names();

Selection select_implementation(const OpSite& site, const Policy& policy);

std::string schedule_text(const Schedule& schedule);

}  // namespace perfdiff::compiler
