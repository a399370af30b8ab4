#include "collector/probes/counters.h"

#include <fmt/format.h>
// This comes before libpfm's header, which otherwise declares the same types from its own copy.
#include <linux/perf_event.h>
#include <perfmon/pfmlib_perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <set>
#include <system_error>

#include "collector/probes/descriptor.h"

namespace perfdiff {
namespace {

struct Event {
  const char* name;
  const char* libpfm_name;
  EventSource source;
  // The same count from getrusage(), for the many hosts that deny perf_event to ordinary users.
  long (*from_usage)(const rusage&) = nullptr;
};

constexpr auto events = std::to_array<Event>({
    {"cycles", "perf::PERF_COUNT_HW_CPU_CYCLES", EventSource::pmu},
    {"instructions", "perf::PERF_COUNT_HW_INSTRUCTIONS", EventSource::pmu},
    {"cache-misses", "perf::PERF_COUNT_HW_CACHE_MISSES", EventSource::pmu},
    {"page-faults", "perf::PERF_COUNT_SW_PAGE_FAULTS", EventSource::process,
     [](const rusage& usage) { return usage.ru_minflt + usage.ru_majflt; }},
    {"context-switches", "perf::PERF_COUNT_SW_CONTEXT_SWITCHES", EventSource::kernel,
     [](const rusage& usage) { return usage.ru_nvcsw + usage.ru_nivcsw; }},
});

// Events of one thread that the kernel runs together, so that their ratios are sound.
struct Group {
  std::vector<Descriptor> members;  // the leader first

  int leader() const { return members.empty() ? -1 : members.front().number(); }
};

// What read() gives for a group's leader.
struct GroupReading {
  uint64_t members = 0;
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;
  std::array<uint64_t, events.size()> counts{};
};

// Where one thread's count of one event is read.
struct Slot {
  const Event* event = nullptr;
  std::optional<size_t> group;  // absent for a count of the whole process, from getrusage()
  size_t member = 0;
};

struct Snapshot {
  std::vector<GroupReading> groups;
  rusage usage{};
};

Reading reading_of(const Slot& slot, const Snapshot& snapshot) {
  if (!slot.group) return {static_cast<uint64_t>(slot.event->from_usage(snapshot.usage)), 1, 1};
  const GroupReading& group = snapshot.groups[*slot.group];
  return {group.counts[slot.member], group.enabled_ns, group.running_ns};
}

// Throws std::system_error.
Descriptor open_event(const Event& event, pid_t thread, int leader) {
  perf_event_attr attributes{};
  pfm_perf_encode_arg_t encoding{.attr = &attributes, .size = sizeof(pfm_perf_encode_arg_t)};
  const int levels = event.source == EventSource::kernel ? PFM_PLM0 | PFM_PLM3 : PFM_PLM3;
  if (pfm_initialize() != PFM_SUCCESS ||
      pfm_get_os_event_encoding(event.libpfm_name, levels, PFM_OS_PERF_EVENT, &encoding) !=
          PFM_SUCCESS) {
    throw std::system_error(ENOSYS, std::generic_category());
  }
  attributes.size = sizeof attributes;
  attributes.disabled = leader < 0;
  attributes.read_format =
      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  const long number =
      syscall(SYS_perf_event_open, &attributes, thread, -1, leader, PERF_FLAG_FD_CLOEXEC);
  if (number < 0) throw std::system_error(errno, std::generic_category());
  return Descriptor(static_cast<int>(number));
}

}  // namespace

std::optional<double> scaled_count(const Reading& difference) {
  if (difference.running_ns == difference.enabled_ns) return static_cast<double>(difference.count);
  if (difference.running_ns == 0) return std::nullopt;
  return static_cast<double>(difference.count) * static_cast<double>(difference.enabled_ns) /
         static_cast<double>(difference.running_ns);
}

std::string why_unavailable(int error_number, EventSource source, const CounterSupport& support) {
  // Permission is checked first, and would be asked for in vain.
  if (source == EventSource::pmu && !support.has_pmu) {
    return "this host exposes no CPU counters (no PMU), as in most virtual machines";
  }
  if (error_number == EACCES || error_number == EPERM) {
    const int needed = source == EventSource::kernel ? 1 : 2;
    if (support.paranoid.value_or(needed) > needed) {
      return fmt::format("no permission; grant it with `sysctl kernel.perf_event_paranoid={}`",
                         needed);
    }
    return "no permission, from a sandbox; a container needs `--cap-add PERFMON`";
  }
  if (error_number == ENOENT || error_number == EOPNOTSUPP) return "this CPU does not count it";
  return fmt::format("perf_event_open failed: {}", std::strerror(error_number));
}

struct RegionCounters::State {
  std::vector<Group> groups;  // for each thread, the PMU's events and then the kernel's
  std::vector<Slot> slots;
  std::vector<Loss> losses;
  Snapshot started;
  Snapshot stopped;
  std::vector<std::vector<Reading>> totals;  // by region and slot
  bool a_read_failed = false;

  // On every thread or on none, since a part of the sum would pass for all of it.
  void open_on_all(const Event& event, const std::vector<pid_t>& threads) {
    const size_t first_group = event.source == EventSource::pmu ? 0 : threads.size();
    std::vector<Descriptor> opened;
    opened.reserve(threads.size());
    for (size_t i = 0; i < threads.size(); ++i) {
      opened.push_back(open_event(event, threads[i], groups[first_group + i].leader()));
    }
    for (size_t i = 0; i < threads.size(); ++i) {
      Group& group = groups[first_group + i];
      slots.push_back({&event, first_group + i, group.members.size()});
      group.members.push_back(std::move(opened[i]));
    }
  }

  void take(Snapshot& snapshot) {
    for (size_t i = 0; i < groups.size(); ++i) {
      if (groups[i].members.empty()) continue;
      a_read_failed |= read(groups[i].leader(), &snapshot.groups[i], sizeof(GroupReading)) <= 0;
    }
    getrusage(RUSAGE_SELF, &snapshot.usage);
  }
};

RegionCounters::RegionCounters(const std::vector<pid_t>& threads, size_t regions)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.groups.resize(2 * threads.size());
  for (const Event& event : events) {
    try {
      state.open_on_all(event, threads);
    } catch (const std::system_error& error) {
      if (event.from_usage != nullptr) {
        state.slots.push_back({&event});
      } else {
        state.losses.push_back(
            {event.name, why_unavailable(error.code().value(), event.source, counter_support())});
      }
    }
  }
  for (const Group& group : state.groups) {
    if (group.members.empty()) continue;
    state.a_read_failed |= ioctl(group.leader(), PERF_EVENT_IOC_ENABLE, 0) != 0;
  }
  state.started.groups.resize(state.groups.size());
  state.stopped.groups.resize(state.groups.size());
  state.totals.assign(regions, std::vector<Reading>(state.slots.size()));
}

RegionCounters::~RegionCounters() = default;

void RegionCounters::start() { state_->take(state_->started); }

void RegionCounters::stop(size_t region) {
  State& state = *state_;
  state.take(state.stopped);
  for (size_t i = 0; i < state.slots.size(); ++i) {
    const Reading before = reading_of(state.slots[i], state.started);
    const Reading after = reading_of(state.slots[i], state.stopped);
    Reading& total = state.totals[region][i];
    total.count += after.count - before.count;
    total.enabled_ns += after.enabled_ns - before.enabled_ns;
    total.running_ns += after.running_ns - before.running_ns;
  }
}

RegionCounters::Result RegionCounters::per_call(int64_t calls) const {
  const State& state = *state_;
  if (state.a_read_failed) return {.losses = {{"counters", "the kernel refused to read them"}}};
  Result result{.losses = state.losses};
  std::set<std::string> missed_anywhere;
  for (const std::vector<Reading>& totals : state.totals) {
    Counters& counters = result.by_region.emplace_back();
    std::set<std::string> missed;
    for (size_t i = 0; i < totals.size(); ++i) {
      const std::optional<double> count = scaled_count(totals[i]);
      if (!count) missed.insert(state.slots[i].event->name);
      counters[state.slots[i].event->name] += count.value_or(0) / static_cast<double>(calls);
    }
    for (const std::string& name : missed) counters.erase(name);
    missed_anywhere.merge(missed);
  }
  for (const std::string& name : missed_anywhere) {
    result.losses.push_back({name, "other programs held the CPU's counters during some ops"});
  }
  return result;
}

}  // namespace perfdiff
