#pragma once

#include <filesystem>
#include <string>

#include "collector/profile/profile.h"

// A whole Profile as a file of its own, to send to someone or to keep beside a build.
namespace perfdiff::report {

std::string profile_file_text(const Profile& profile);

// Throws InputError.
Profile read_profile_file(const std::filesystem::path& file);

}  // namespace perfdiff::report
