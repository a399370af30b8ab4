#include "collector/import/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "collector/import/batch.h"
#include "collector/import/file_error.h"
#include "collector/import/flops.h"
#include "collector/import/siblings.h"
#include "collector/import/table/text.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff::importers {
namespace {

template <typename Format>
const Format* format_of(const InputFile& file, std::span<const Format* const> formats) {
  const auto recognises = [&](const Format* format) { return format->recognises(file); };
  const auto found =
      naming_file(file.path(), [&] { return std::ranges::find_if(formats, recognises); });
  return found == formats.end() ? nullptr : *found;
}

template <typename Format>
std::string format_list(std::span<const Format* const> formats) {
  std::vector<std::string_view> names;
  for (const Format* format : formats) {
    if (std::ranges::find(names, format->format) == names.end()) names.push_back(format->format);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

Profile profile_alone(const Importer& importer, const InputFile& file) {
  try {
    Profile profile = importer.read(file);
    if (profile.ops.empty()) {
      const auto loss = std::ranges::find(profile.losses, true, &Loss::is_of_samples);
      throw InputError(
          fmt::format("this {} has no ops{}.", importer.format,
                      loss == profile.losses.end()
                          ? ""
                          : fmt::format(" but for {} ({})", loss->what, loss->reason)));
    }
    check_ops(profile.ops);
    profile.format = importer.format;
    return profile;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{} {}", error.what(), importer.how_to_record));
  }
}

struct CompanionFile {
  InputFile file;
  const Companion* kind = nullptr;
  bool is_asked_for = false;
};

CompanionFile companion_asked_for(const std::string& path) {
  InputFile file = open_input(path);
  if (const Companion* kind = format_of(file, all_companions())) {
    return {std::move(file), kind, true};
  }
  throw error_in(path, fmt::format("this is not a file that adds to a profile. Those are: {}.",
                                   format_list(all_companions())));
}

void pass_over(const InputError& error, Profile& profile) {
  profile.warnings.push_back(
      fmt::format("A file beside the profile was passed over. {}", error.what()));
}

// A companion that the user named takes the place of any sibling of its kind.
void add_siblings(const InputFile& beside, Profile& profile, std::vector<CompanionFile>& files) {
  for (const std::filesystem::path& path : siblings_of(beside.path())) {
    try {
      InputFile file = open_input(path);
      const Companion* kind = format_of(file, all_companions());
      const bool is_replaced = std::ranges::any_of(files, [&](const CompanionFile& other) {
        return other.is_asked_for && other.kind == kind;
      });
      if (kind != nullptr && !is_replaced) files.push_back({std::move(file), kind});
    } catch (const InputError& error) {
      pass_over(error, profile);
    }
  }
}

// Whether it was used.
bool add_companion(const CompanionFile& companion, const InputFile& to, Profile& profile) {
  try {
    return naming_file(companion.file.path(), [&] {
      if (companion.kind->add_to(profile, companion.file)) return true;
      if (!companion.is_asked_for) return false;
      throw InputError(fmt::format("this {} does not belong to {}. Give that of the same build.",
                                   companion.kind->format, to.path().string()));
    });
  } catch (const InputError& error) {
    if (companion.is_asked_for) throw;
    pass_over(error, profile);
    return false;
  }
}

// The names of those that were used.
std::vector<std::string> add_companions(const InputFile& to, std::span<const std::string> paths,
                                        Profile& profile) {
  std::vector<CompanionFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back(companion_asked_for(path));
  add_siblings(to, profile, files);
  std::vector<std::string> used;
  for (const Companion* kind : all_companions()) {
    for (const CompanionFile& companion : files) {
      if (companion.kind != kind || !add_companion(companion, to, profile)) continue;
      used.push_back(companion.file.path().filename().string());
      if (!companion.is_asked_for) break;  // the next may be a compressed copy of this one
    }
  }
  return used;
}

}  // namespace

InputFile open_input(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw error_in(path, "this is a folder. Name a file.");
  }
  return naming_file(path, [&] { return InputFile(path); });
}

const Importer* importer_of(const InputFile& file) { return format_of(file, all_importers()); }

void refuse(const InputFile& file) {
  constexpr std::string_view how_to_record =
      "A table must keep the columns that its profiler wrote, and nothing may stand before JSON. "
      "docs/profiles.md says how to record each, and `perfdiff profile` and `perfdiff record` "
      "write one with --save FILE.";
  if (table::is_json(file.content())) {
    naming_file(file.path(), [&] { check_json_depth(file.content()); });
  }
  if (file.content().find_first_not_of(" \t\r\n[]{}") == std::string_view::npos) {
    throw error_in(file.path(),
                   "this file is empty. A profiler writes its file when it is stopped, so check "
                   "that the program ran the model and then ended the profiling, as with ONNX "
                   "Runtime's `end_profiling()`. Then record it again.");
  }
  if (const Companion* companion = format_of(file, all_companions())) {
    throw error_in(file.path(),
                   fmt::format("this {} has no op times. {} Name that, and give this file with "
                               "--with for `show`, or --a-with or --b-with for `diff`.",
                               companion->format, companion->goes_with));
  }
  throw error_in(file.path(), fmt::format("this is not in a format that perfdiff reads: {}. {}",
                                          format_list(all_importers()), how_to_record));
}

Profile import_profile(const Importer& importer, const InputFile& file,
                       std::span<const std::string> companions) {
  Profile profile = naming_file(file.path(), [&] { return profile_alone(importer, file); });
  const std::vector<std::string> used = add_companions(file, companions, profile);
  if (!used.empty()) naming_file(file.path(), [&] { check_ops(profile.ops); });
  profile.label = file.path().string();
  if (!used.empty()) profile.label += fmt::format(" (with {})", fmt::join(used, ", "));
  if (!profile.batch) profile.batch = batch_from_shapes(profile.ops);
  count_bytes(profile.ops);
  return profile;
}

}  // namespace perfdiff::importers
