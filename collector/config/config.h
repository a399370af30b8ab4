#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfdiff {

// One build of a model: checked keys, with defaults filled in and paths made absolute.
struct Config {
  std::string label;  // the file or model, as the user named it
  std::map<std::string, std::string> keys;
};

// `location` is a .cfg file, or a model (an ONNX file or "zoo:...") that gets the defaults.
// `overrides` are "KEY=VALUE"; later ones win, and their paths are relative to the current folder.
// Throws InputError, naming the file, the key and the fix.
Config load_config(const std::string& location, const std::vector<std::string>& overrides);

std::optional<std::string> value_of(const Config& config, const std::string& key);

// The values of the keys "PREFIX.NAME", by NAME. `prefix` ends with its dot.
std::map<std::string, std::string> values_under(const Config& config, std::string_view prefix);

}  // namespace perfdiff
