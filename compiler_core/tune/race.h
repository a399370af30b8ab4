#pragma once

#include <vector>

#include "compiler_core/tune/bench.h"

namespace perfdiff::compiler {

// Each entrant's seconds a call. They take short turns, so that a noisy spell falls on all alike.
// The first `incumbents` run to the end; another stops once it is far behind all of those.
std::vector<double> race(const std::vector<Entrant>& entrants, size_t incumbents);

}  // namespace perfdiff::compiler
