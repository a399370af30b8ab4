#pragma once

#include "collector/profile/json.h"

// What JSON of the right shape can still have wrong. Each throws MalformedProfile.
namespace perfdiff {

// That the analysis can do arithmetic on it. profile_from_json() calls this.
void check_magnitudes(const Profile& profile);

// That a worker's clock could have given these times.
void check_measured_times(const Launch& launch);

}  // namespace perfdiff
