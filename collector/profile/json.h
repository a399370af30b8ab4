#pragma once

#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>

#include "collector/profile/profile.h"

// The one JSON form of a Profile, which the store and the worker protocol share. Absent facts are
// left out, and unknown fields are ignored, so that a later release can add some.
namespace perfdiff {

// JSON that does not hold what it should.
class MalformedProfile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

nlohmann::json profile_to_json(const Profile& profile);

// Throws MalformedProfile.
Profile profile_from_json(const nlohmann::json& json);

// Throws MalformedProfile unless every op index and every list that goes by op fits the ops.
void check_op_references(const Launch& launch, size_t op_count);

// One line. Bytes that are not UTF-8, which a model's names can hold, become U+FFFD.
std::string json_line(const nlohmann::json& json);

}  // namespace perfdiff
