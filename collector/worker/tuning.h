#pragma once

#include <vector>

#include "collector/config/config.h"
#include "collector/protocol/tuning.h"
#include "compiler_core/tune/tuner.h"

namespace perfdiff::worker {

// Loads the config's model, and opens its `tuning_log`. Throws InputError.
compiler::Tuner tuner_for(const Config& config);

std::vector<protocol::TunedWorkload> workloads_of(const compiler::Tuner& tuner);

}  // namespace perfdiff::worker
