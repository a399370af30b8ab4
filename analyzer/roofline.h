#pragma once

#include <optional>
#include <string_view>

#include "collector/profile/profile.h"

namespace perfdiff {

enum class Roof { compute, memory };

std::string_view name_of(Roof roof);

struct RooflinePosition {
  Roof bound_by = Roof::compute;
  double share = 0;  // the least time that the roofs allow, over the time taken: 1 is on the roof
};

// Absent when the op's work, its time or the roofs that apply are unknown.
std::optional<RooflinePosition> place_on_roofline(const Op& op, double seconds_per_call,
                                                  const Roofline& roofline);

}  // namespace perfdiff
