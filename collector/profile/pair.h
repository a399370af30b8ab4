#pragma once

#include "collector/profile/profile.h"

namespace perfdiff {

// Two builds that took turns.
struct ProfilePair {
  Profile a;
  Profile b;
};

}  // namespace perfdiff
