#include "collector/record/record.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "collector/journal/writer.h"
#include "collector/probes/host.h"
#include "collector/record/child.h"
#include "collector/record/journal_reader.h"
#include "collector/record/temporary_folder.h"
#include "compiler_core/model/error.h"

namespace perfdiff::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* how_to_add_ranges =
    "The program opened no NVTX range and gave a GPU no work, so there is nothing to show. Put a "
    "range around each iteration, and one around each part of it. In C++, include "
    "<nvtx3/nvToolsExt.h> and call nvtxRangePushA(\"name\") and nvtxRangePop(). In PyTorch, use "
    "`with torch.cuda.nvtx.range(\"name\"):`, or `with torch.autograd.profiler.emit_nvtx():` for "
    "every op. In other Python, use `with nvtx.annotate(\"name\"):` from the nvtx package.";

fs::path injection_library() {
  return fs::read_symlink("/proc/self/exe").replace_filename("libperfdiff_inject.so");
}

Environment this_host(std::optional<Gpu> gpu) {
  CpuIdentity cpu = cpu_identity();
  const auto cores = static_cast<double>(allowed_cores().size());
  return {.runtime = "nvtx",
          .cpu_model = std::move(cpu.model),
          .cpu_flags = std::move(cpu.flags),
          .usable_cores = std::min(cores, quota_cores().value_or(cores)),
          .gpu = std::move(gpu)};
}

}  // namespace

bool can_record() { return fs::exists(injection_library()); }

std::map<std::string, std::string> injection_variables(const std::string& journal_folder) {
  return {{"NVTX_INJECTION64_PATH", injection_library()},
          {"CUDA_INJECTION64_PATH", injection_library()},
          {journal::folder_variable, journal_folder}};
}

Recording record_program(const std::vector<std::string>& command, bool prints_to_errors) {
  if (!can_record()) {
    throw InputError(
        fmt::format("`record` needs {}, which is built only where the CUDA toolkit's headers are "
                    "installed; it needs no GPU. Install the toolkit, and build with "
                    "-DPERFDIFF_CUDA=ON.",
                    injection_library().string()));
  }
  const TemporaryFolder folder;
  const int64_t epoch_ns = journal::now_ns();
  Recording recording{.failure = run_to_end({.command = command,
                                             .variables = injection_variables(folder.path()),
                                             .prints_to_errors = prints_to_errors})};

  Journal journal = read_journal(folder.path(), epoch_ns);
  Profile& profile = recording.profile = trace::profile_of(journal.trace);
  profile.label = fmt::to_string(fmt::join(command, " "));
  profile.environment = this_host(std::move(journal.gpu));
  profile.losses = std::move(journal.losses);
  if (recording.failure) {
    profile.warnings.push_back(
        fmt::format("The program {}, so this may not be all of its run.", *recording.failure));
  } else if (profile.ops.empty() && profile.losses.empty()) {
    profile.warnings.emplace_back(how_to_add_ranges);
  }
  return recording;
}

}  // namespace perfdiff::record
