#include <fmt/format.h>

#include <algorithm>

#include "collector/measure/measure.h"
#include "collector/measure/planning.h"
#include "collector/measure/remote_worker.h"
#include "collector/record/temporary_folder.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/whole_file.h"

namespace perfdiff {
namespace {

// Files that are named as outputs are, and that this model did not write.
std::vector<std::string> stale_outputs(const std::filesystem::path& folder, int64_t written) {
  std::vector<std::string> names;
  for (int64_t i = written; std::filesystem::exists(folder / fmt::format("{}.npy", i)); ++i) {
    names.push_back(fmt::format("{}.npy", i));
  }
  return names;
}

Profile write_outputs(RemoteWorker& worker, const std::filesystem::path& folder) {
  // Runs can share the folder, so each has drafts of its own.
  const TemporaryPath drafts(draft_in(folder));
  return worker.ask({.name = "write_outputs",
                     .folder = std::filesystem::absolute(folder),
                     .drafts = drafts.path().filename()});
}

}  // namespace

Executed execute(const Config& config, int64_t repeat, const std::filesystem::path& output_folder) {
  if (config.keys.at("runtime") == "command") {
    throw InputError(config.label + ": a `command` has no outputs to write. Run it yourself.");
  }
  std::error_code error;
  std::filesystem::create_directories(output_folder, error);
  if (error) {
    throw InputError(fmt::format("Cannot create the folder {}: {}. Name another with --out.",
                                 output_folder.string(), error.message()));
  }

  RemoteWorker worker(config);
  protocol::Request load = load_request(config);
  // With cores to spare, the scheduler is left free to find an idle one.
  const std::vector<int>& allowed = worker.greeting().allowed_cores;
  const int threads = std::stoi(config.keys.at("threads"));
  if (threads == std::ssize(allowed)) load.cores = choose_cores(allowed, threads);
  Executed executed{.warnings = worker.ask(load).warnings};

  // The first call goes alone, so that a hang is caught after one timeout and not `repeat` of them.
  std::ranges::copy(worker.ask({.name = "exec", .iterations = 1}).warnings,
                    std::back_inserter(executed.warnings));
  if (repeat > 1) {
    worker.send({.name = "exec", .iterations = repeat - 1});
    worker.receive(repeat - 1);
  }
  const Profile written = write_outputs(worker, output_folder);
  if (written.outputs.empty()) return executed;
  executed.outputs = std::ssize(written.outputs);
  if (const auto stale = stale_outputs(output_folder, *executed.outputs); !stale.empty()) {
    executed.warnings.push_back(fmt::format(
        "{} also holds {}, which this model did not write. Delete what is left of earlier runs, or "
        "name an empty folder with --out.",
        output_folder.string(), fmt::join(stale, ", ")));
  }
  return executed;
}

}  // namespace perfdiff
