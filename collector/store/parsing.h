#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "collector/profile/profile.h"

namespace perfdiff {

// For profile_from_json() alone. A call's lists of integers are nearly all of a large profile, and
// a JSON value for each integer would take most of the time to read it, so each list becomes one
// binary value. Throws MalformedProfile.
nlohmann::json parse_profile_json(std::string text);

Profile stored_profile(std::string text);  // throws MalformedProfile

extern const size_t profile_json_padding;  // with that much spare capacity, `text` is not copied

}  // namespace perfdiff
