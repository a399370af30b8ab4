#include "collector/probes/host.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

namespace perfdiff {
namespace {

using Path = std::filesystem::path;

constexpr int64_t bytes_per_kibibyte = 1024;

// The rest of the first line that is "NAME: REST" or "NAME REST".
std::optional<std::string> field_in(const Path& file, const std::string& name) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (!line.starts_with(name)) continue;
    const size_t rest = line.find_first_not_of(": \t", name.size());
    if (rest != name.size() && rest != std::string::npos) return line.substr(rest);
  }
  return std::nullopt;
}

// Absent for "max" too, which is how a control group says that it has no limit.
std::optional<int64_t> next_number(std::istream&& stream) {
  int64_t number = 0;
  if (stream >> number) return number;
  return std::nullopt;
}

std::optional<int64_t> number_in(const Path& file) { return next_number(std::ifstream(file)); }

std::optional<int64_t> number_in(const Path& file, const std::string& name, int64_t unit = 1) {
  const auto number = next_number(std::istringstream(field_in(file, name).value_or("")));
  if (!number) return std::nullopt;
  return *number * unit;
}

// This process's control groups for `controller`, of version 1 or 2, and their parents. In a
// container only the topmost may exist.
std::vector<Path> control_groups(const Path& root, const std::string& controller) {
  std::vector<Path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, group)) {
    const bool is_unified = controllers.empty();
    const bool is_listed = ("," + controllers + ",").find("," + controller + ",") != group.npos;
    if (!is_unified && !is_listed) continue;
    folders.push_back(root / "sys/fs/cgroup" / (is_unified ? "" : controller));
    for (const Path& part : Path(group).relative_path()) folders.push_back(folders.back() / part);
  }
  return folders;
}

template <typename Number>
void keep_least(std::optional<Number>& least, std::optional<Number> candidate) {
  if (candidate && (!least || *candidate < *least)) least = candidate;
}

std::optional<double> share(std::optional<int64_t> quota, std::optional<int64_t> period) {
  if (quota.value_or(0) <= 0 || period.value_or(0) <= 0) return std::nullopt;
  return static_cast<double>(*quota) / static_cast<double>(*period);
}

std::optional<double> unified_quota(const Path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  return share(quota, period);
}

// Cached files count as used, but the kernel drops them before it fails an allocation.
std::optional<int64_t> headroom(const Path& group, const std::string& limit_file,
                                const std::string& usage_file, const std::string& field_prefix) {
  const std::optional<int64_t> limit = number_in(group / limit_file);
  if (!limit) return std::nullopt;
  int64_t used = number_in(group / usage_file).value_or(0);
  for (const char* cached : {"active_file", "inactive_file"}) {
    used -= number_in(group / "memory.stat", field_prefix + cached).value_or(0);
  }
  return *limit - std::clamp<int64_t>(used, 0, *limit);
}

}  // namespace

CpuIdentity cpu_identity(const Path& root) {
  const Path file = root / "proc/cpuinfo";
  CpuIdentity cpu{.model = field_in(file, "model name").value_or("")};
  std::optional<std::string> flags = field_in(file, "flags");
  if (!flags) flags = field_in(file, "Features");  // Arm's name for them
  std::istringstream words(flags.value_or(""));
  cpu.flags.assign(std::istream_iterator<std::string>(words), {});
  return cpu;
}

std::vector<int> allowed_cores() {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) return {};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

bool pin_this_thread(const std::vector<int>& cores) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int core : cores) CPU_SET(core, &set);
  return sched_setaffinity(0, sizeof set, &set) == 0;
}

std::optional<double> quota_cores(const Path& root) {
  std::optional<double> least;
  for (const Path& group : control_groups(root, "cpu")) {
    keep_least(least, unified_quota(group));
    keep_least(least, share(number_in(group / "cpu.cfs_quota_us"),
                            number_in(group / "cpu.cfs_period_us")));
  }
  return least;
}

std::optional<int64_t> available_memory_bytes(const Path& root) {
  auto least = number_in(root / "proc/meminfo", "MemAvailable", bytes_per_kibibyte);
  for (const Path& group : control_groups(root, "memory")) {
    keep_least(least, headroom(group, "memory.max", "memory.current", ""));
    keep_least(least, headroom(group, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"));
  }
  return least;
}

// getrusage() would not do: its peak carries over from the process that started this one.
std::optional<int64_t> peak_memory_bytes(const Path& root) {
  return number_in(root / "proc/self/status", "VmHWM", bytes_per_kibibyte);
}

CounterSupport counter_support(const Path& root) {
  CounterSupport support{.paranoid = number_in(root / "proc/sys/kernel/perf_event_paranoid")};
  std::error_code ignored;
  for (const auto& source :
       std::filesystem::directory_iterator(root / "sys/bus/event_source/devices", ignored)) {
    for (const char* cycles : {"events/cpu-cycles", "events/cpu_cycles"}) {  // x86, Arm
      support.has_pmu |= std::filesystem::exists(source.path() / cycles, ignored);
    }
  }
  return support;
}

}  // namespace perfdiff
