#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "compiler_core/tune/log.h"

// The tuning log on disk, which docs/tuning.md specifies. Every later release must read it.
// Everything here throws InputError.
namespace perfdiff::compiler {

// Damaged records are skipped, with one warning for them all.
TuningLog read_tuning_log(const std::filesystem::path& file, std::vector<std::string>& warnings);

// Creates the file if it is missing. Otherwise it checks that the file is a log, and only then
// that it can be written.
TuningLog open_tuning_log(const std::filesystem::path& file, std::vector<std::string>& warnings);

// Any number of processes can append at once.
void append_trials(const std::filesystem::path& file, const Workload& workload,
                   const std::vector<Trial>& trials);

}  // namespace perfdiff::compiler
