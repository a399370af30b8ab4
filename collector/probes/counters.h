#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/probes/host.h"
#include "collector/profile/profile.h"

namespace perfdiff {

// A counter's state, or the difference between two. When the kernel shares the hardware among too
// many counters, each runs for only part of the time for which it is enabled.
struct Reading {
  uint64_t count = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;
};

// The count had the counter run all the time. Absent if it was wanted and never ran.
std::optional<double> scaled_count(const Reading& difference);

enum class EventSource {
  pmu,      // the CPU's performance monitoring unit
  process,  // the kernel, about user code
  kernel,   // the kernel, about itself, which takes more permission
};

// Why perf_event_open failed with `error_number`, and what to do about it.
std::string why_unavailable(int error_number, EventSource source, const CounterSupport& support);

// Counts cycles, instructions, cache misses, page faults and context switches on some threads of
// this process, and adds them up by region of code.
class RegionCounters {
 public:
  RegionCounters(const std::vector<pid_t>& threads, size_t regions);
  ~RegionCounters();

  // Neither allocates, which could fault.
  void start();
  void stop(size_t region);

  struct Result {
    std::vector<Counters> by_region;
    std::vector<Loss> losses;
  };

  // The totals, divided by the number of times that each region ran.
  Result per_call(int64_t calls) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfdiff
