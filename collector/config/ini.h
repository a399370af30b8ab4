#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace perfdiff {

// A key and its value as the user wrote them, less the comment and any quotes round the value.
struct Setting {
  std::string key;  // with its section: "policy.untuned"
  std::string value;
  std::string origin;            // for messages: "a.cfg:3"
  std::filesystem::path folder;  // what its paths are relative to
};

// Both throw InputError.
std::vector<Setting> read_ini_file(const std::filesystem::path& file);
Setting parse_override(const std::string& assignment);  // "KEY=VALUE"

}  // namespace perfdiff
