#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace perfdiff {

// A hidden name that no other writer has, for what is renamed once it is whole.
std::filesystem::path draft_in(const std::filesystem::path& folder);

// Creates the folder too. On an error, an earlier file stays as it was.
std::error_code write_whole_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace perfdiff
