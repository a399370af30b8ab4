#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collector/import/import.h"
#include "compiler_core/model/error.h"
#include "rules/diagnosis.h"
#include "tests/support/scratch_folder.h"

// What the two targets for profile files share. An input is a file, then optionally a line
// "--with" and its companion, and then optionally a line "--vs" and the same for side B.
namespace perfdiff::testing {

using OwnReader = std::optional<Profile> (*)(std::string_view text);

inline std::pair<std::string, std::string> split_at(std::string_view text, std::string_view mark) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return {std::string(text), ""};
  return {std::string(text.substr(0, at)), std::string(text.substr(at + mark.size()))};
}

inline Profile fuzzed_profile(std::string_view side, OwnReader read_own) {
  static const ScratchFolder folder;
  const auto [text, companion] = split_at(side, "\n--with\n");
  const importers::InputFile file = importers::open_input(folder.write("times", text));
  std::vector<std::string> companions;
  if (!companion.empty()) companions.push_back(folder.write("companion", companion));
  if (const importers::Importer* importer = importers::importer_of(file)) {
    return importers::import_profile(*importer, file, companions);
  }
  std::optional<Profile> own = read_own != nullptr ? read_own(file.content()) : std::nullopt;
  if (!own) importers::refuse(file);
  return std::move(*own);
}

inline bool has_times(const Profile& profile) {
  return !profile.launches.empty() && !profile.launches.front().iterations.empty();
}

inline void import_and_diagnose(std::string_view bytes, OwnReader read_own = nullptr) {
  const auto [a_side, b_side] = split_at(bytes, "\n--vs\n");
  try {
    const Profile a = fuzzed_profile(a_side, read_own);
    diagnose(a);
    if (b_side.empty()) return;
    const Profile b = fuzzed_profile(b_side, read_own);
    if (has_times(a) && has_times(b)) diagnose(a, b, {.took_turns = false});
  } catch (const InputError&) {
    return;
  }
}

}  // namespace perfdiff::testing
