#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// Facts about this host and process. `root` is the folder that holds proc/ and sys/.
namespace perfdiff {

struct CpuIdentity {
  std::string model;
  std::vector<std::string> flags;
};

CpuIdentity cpu_identity(const std::filesystem::path& root = "/");

// The cores that the calling thread may run on, ascending.
std::vector<int> allowed_cores();

// Keeps the calling thread, and those that it starts later, on `cores`. False if that is refused.
bool pin_this_thread(const std::vector<int>& cores);

// The tightest CPU quota of this process's control group and its parents, in cores.
std::optional<double> quota_cores(const std::filesystem::path& root = "/");

// What could be allocated without swapping or passing a control group's limit.
std::optional<int64_t> available_memory_bytes(const std::filesystem::path& root = "/");

// The most that this process has had resident.
std::optional<int64_t> peak_memory_bytes(const std::filesystem::path& root = "/");

struct CounterSupport {
  bool has_pmu = false;
  std::optional<int64_t> paranoid;  // kernel.perf_event_paranoid
};

CounterSupport counter_support(const std::filesystem::path& root = "/");

}  // namespace perfdiff
