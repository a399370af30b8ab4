#include "cli/profile_sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <filesystem>

#include "cli/flags.h"
#include "cli/report/profile_file.h"
#include "collector/config/ini.h"
#include "collector/config/keys.h"
#include "collector/import/file_error.h"
#include "collector/import/import.h"
#include "collector/import/table/text.h"
#include "collector/store/store.h"
#include "compiler_core/model/error.h"

namespace perfdiff::cli {
namespace {

int64_t latest_of_one_build(const Store& store, const std::string& file) {
  const std::vector<RunSummary> runs = store.list();
  const auto found =
      std::find_if(runs.rbegin(), runs.rend(), [](const RunSummary& run) { return !run.b_label; });
  if (found != runs.rend()) return found->id;
  throw InputError(fmt::format(
      "{} holds no run of one build. `perfdiff record` and `perfdiff profile` save those.", file));
}

Profile stored_profile(const std::string& file, std::optional<int64_t> id) {
  const Store store = Store::open_for_reading(file);
  StoredRun run = store.load(id ? *id : latest_of_one_build(store, file));
  if (!run.b) return std::move(run.a);
  throw InputError(fmt::format(
      "run {} of {} is a comparison already. `perfdiff show` prints it, and `perfdiff show --list` "
      "gives the other runs.",
      run.summary.id, file));
}

bool sets_a_model(const std::string& file) {
  if (!std::filesystem::is_regular_file(file)) return false;
  try {
    return std::ranges::any_of(read_ini_file(file), [](const Setting& setting) {
      return canonical_key(setting.key) == "model";
    });
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

bool names_a_build(const std::string& name) {
  return is_zoo_model(name) || boost::iends_with(name, ".onnx") ||
         boost::iends_with(name, ".cfg") || sets_a_model(name);
}

std::optional<RunInStore> run_in_store(const std::string& name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string::npos || std::filesystem::exists(name)) return std::nullopt;
  const std::optional<int64_t> id = whole_number(name.substr(colon + 1));
  if (!id) return std::nullopt;
  return RunInStore{name.substr(0, colon), *id};
}

Profile profile_in_file(const std::string& file, std::span<const std::string> companions) {
  if (file.starts_with("zoo:") || file.ends_with(".onnx") || file.ends_with(".cfg")) {
    throw InputError(fmt::format(
        "{} is a build, not a profile of one. `perfdiff profile` measures one build, and `perfdiff "
        "run` compares two. `show` and `diff` read what a runtime's profiler or --save FILE wrote, "
        "and a model adds to the first with --with, --a-with or --b-with.",
        file));
  }
  const importers::InputFile input = importers::open_input(file);
  if (const importers::Importer* importer = importers::importer_of(input)) {
    return importers::import_profile(*importer, input, companions);
  }
  if (!importers::table::is_json(input.content())) importers::refuse(input);
  std::optional<Profile> own =
      importers::naming_file(file, [&] { return report::read_profile_text(input.content()); });
  if (!own) importers::refuse(input);
  refuse_companions(file, companions);
  return std::move(*own);
}

Profile profile_named(const std::string& name, const std::string& store_file,
                      std::span<const std::string> companions) {
  const std::optional<int64_t> id = whole_number(name);
  const std::optional<RunInStore> run = run_in_store(name);
  if (!id && !run && !is_store_file(name)) return profile_in_file(name, companions);
  refuse_companions(name, companions);
  if (id) return stored_profile(store_file, id);
  return run ? stored_profile(run->store, run->id) : stored_profile(name, std::nullopt);
}

void refuse_companions(const std::string& name, std::span<const std::string> companions) {
  if (companions.empty()) return;
  throw InputError(
      fmt::format("{} cannot be added to {}, which perfdiff saved. Name the file that the runtime "
                  "wrote, or leave it out.",
                  companions.front(), name));
}

}  // namespace perfdiff::cli
