#pragma once

#include <optional>

#include "cli/comparing.h"
#include "rules/gate/judgement.h"
#include "rules/gate/suite.h"

namespace perfdiff::cli {

struct Gated {
  Compared compared;
  gate::Judgement judgement;
  std::optional<Change> first_measurement;  // of the total, if a second took its place
};

// Measures or reads the two sides, judges them, and saves the run. The policy's threshold replaces
// that of `options`. Throws InputError, which may be a SetupError, and WorkerError.
Gated gate_pair(const gate::PairSpec& spec, const gate::Policy& policy, ComparingOptions options);

}  // namespace perfdiff::cli
