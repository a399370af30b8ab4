#pragma once

#include <optional>
#include <vector>

#include "compiler_core/tune/bench.h"
#include "compiler_core/tune/log.h"

namespace perfdiff::compiler {

// One race of the tuner: the incumbents, and after them new schedules of one implementation.
struct Heat {
  std::vector<Entrant> entrants;
  // The incumbents' times in the log. The first is the workload's best and the last is this
  // implementation's, which may be the same one.
  std::vector<double> incumbent_us;
  bool keeps_any_time = false;  // a heuristic is logged with its time, even if it loses
};

struct Placing {
  Trial::Outcome outcome = Trial::Outcome::slower;
  double us = 0;
};

// A placing for each challenger. One at most is ok: it beat its implementation's best in two races,
// and its output is right.
std::vector<Placing> run_heat(const Heat& heat);

}  // namespace perfdiff::compiler
