#include "cli/report/profile_file.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/report/shown_profile.h"
#include "collector/profile/json.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff::report {
namespace {

constexpr const char* version_field = "perfdiff_profile";
constexpr int version = 1;  // goes up only when an earlier release could not read the file

Profile read_saved_profile(const nlohmann::json& json) {
  if (json[version_field] != version) {
    throw InputError("a later release wrote this profile. Upgrade perfdiff to read it.");
  }
  try {
    Profile profile = profile_from_json(json);
    for (const Launch& launch : profile.launches) check_op_references(launch, profile.ops.size());
    return profile;
  } catch (const MalformedProfile& error) {
    throw InputError(fmt::format("the profile is damaged: {}. Save it again.", error.what()));
  }
}

}  // namespace

std::string profile_file_text(const Profile& profile) {
  nlohmann::json json = profile_to_json(profile);
  json[version_field] = version;
  return json.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) + "\n";
}

std::optional<Profile> read_profile_text(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || text[start] != '{') return std::nullopt;
  check_json_depth(text);  // the library recurses to copy or compare a value
  nlohmann::json json;
  try {
    json = nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    throw InputError(
        fmt::format("this JSON is cut off or damaged: {}. Copy or record it again; `perfdiff "
                    "profile` and `perfdiff record` write a profile with --save FILE.",
                    error.what()));
  }
  if (json.contains("verdict")) {
    throw InputError(
        "this is the report of a comparison, not a profile. `perfdiff show --list` gives the saved "
        "runs, and `perfdiff show RUN` prints one.");
  }
  const bool is_saved = json.contains(version_field);
  if (!is_saved && !(json.contains("schema") && json.contains("ops"))) return std::nullopt;
  check_op_count(json["ops"].size());
  Profile profile = is_saved ? read_saved_profile(json) : read_shown_profile(json);
  check_ops(profile.ops);
  return profile;
}

}  // namespace perfdiff::report
