#include <fmt/format.h>

#include "collector/measure/measure.h"
#include "collector/measure/planning.h"
#include "collector/measure/remote_worker.h"
#include "compiler_core/model/error.h"

namespace perfdiff {

std::vector<std::string> execute(const Config& config, int64_t repeat,
                                 const std::filesystem::path& output_folder) {
  std::error_code error;
  std::filesystem::create_directories(output_folder, error);
  if (error) {
    throw InputError(fmt::format("Cannot create the folder {}: {}. Name another with --out.",
                                 output_folder.string(), error.message()));
  }

  RemoteWorker worker(config);
  protocol::Request load{.name = "load", .config = config.keys};
  // With cores to spare, the scheduler is left free to find an idle one.
  const std::vector<int>& allowed = worker.greeting().allowed_cores;
  const int threads = std::stoi(config.keys.at("threads"));
  if (threads == std::ssize(allowed)) load.cores = choose_cores(allowed, threads);
  std::vector<std::string> warnings = worker.ask(load).warnings;

  // The first call goes alone, so that a hang is caught after one timeout and not `repeat` of them.
  worker.ask({.name = "exec", .iterations = 1});
  if (repeat > 1) {
    worker.send({.name = "exec", .iterations = repeat - 1});
    worker.receive(repeat - 1);
  }
  worker.ask({.name = "write_outputs", .folder = std::filesystem::absolute(output_folder)});
  return warnings;
}

}  // namespace perfdiff
