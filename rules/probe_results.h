#pragma once

#include "collector/profile/trial.h"
#include "rules/build.h"
#include "rules/finding.h"

// One op alone, against the same op with one attribute changed.
namespace perfdiff::rules {

TrialPlan probe_plan(const Probe& probe, const ProbeVariant& variant);

// Reads the op's own time, since a lone model also has copies and conversions at its ends.
ProbeResult read_probe(const Build& b, const Probe& probe, const ProbeVariant& variant,
                       const ProfilePair& measured);

}  // namespace perfdiff::rules
