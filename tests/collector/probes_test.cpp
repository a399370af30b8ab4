#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <latch>
#include <thread>

#include "collector/probes/counters.h"
#include "collector/probes/host.h"
#include "tests/support/scratch_folder.h"

namespace perfdiff::testing {
namespace {

using namespace ::testing;

constexpr size_t pages = 400;

void touch_fresh_pages() {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* block =
      mmap(nullptr, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(block, pages * page, MADV_NOHUGEPAGE);
  for (size_t i = 0; i < pages; ++i) static_cast<volatile char*>(block)[i * page] = 1;
  munmap(block, pages * page);
}

TEST(ScaledCount, MakesUpForTimeOffTheHardware) {
  EXPECT_EQ(scaled_count({.count = 100, .enabled_ns = 50, .running_ns = 50}), 100);
  EXPECT_EQ(scaled_count({.count = 100, .enabled_ns = 200, .running_ns = 50}), 400);
  EXPECT_EQ(scaled_count({.count = 0, .enabled_ns = 200, .running_ns = 0}), std::nullopt);
  EXPECT_EQ(scaled_count({}), 0) << "a thread that slept throughout did nothing";
}

TEST(WhyUnavailable, GivesTheTrueReason) {
  using enum EventSource;
  EXPECT_THAT(why_unavailable(ENOENT, pmu, {false, 2}), HasSubstr("no PMU"));
  EXPECT_THAT(why_unavailable(EACCES, pmu, {false, 4}), HasSubstr("no PMU"));
  EXPECT_THAT(why_unavailable(EACCES, pmu, {true, 3}), HasSubstr("perf_event_paranoid=2"));
  EXPECT_THAT(why_unavailable(EACCES, kernel, {true, 2}), HasSubstr("perf_event_paranoid=1"));
  EXPECT_THAT(why_unavailable(EPERM, pmu, {true, 2}), HasSubstr("container"));
  EXPECT_THAT(why_unavailable(ENOENT, pmu, {true, 2}), HasSubstr("does not count it"));
  EXPECT_THAT(why_unavailable(EMFILE, pmu, {true, 2}), HasSubstr("open files"));
}

TEST(RegionCounters, ChargesEveryThreadsEventsToTheRightRegion) {
  std::latch known(1);
  std::latch go(1);
  pid_t helper_id = 0;
  std::thread helper([&] {
    helper_id = gettid();
    known.count_down();
    go.wait();
    touch_fresh_pages();
  });
  known.wait();

  RegionCounters counters({gettid(), helper_id}, 2);
  counters.start();
  counters.stop(0);
  counters.start();
  go.count_down();
  touch_fresh_pages();
  helper.join();
  counters.stop(1);

  const RegionCounters::Result result = counters.per_call(2);
  EXPECT_LT(result.by_region.at(0).at("page-faults"), pages / 10);
  EXPECT_THAT(result.by_region.at(1).at("page-faults"), AllOf(Ge(pages), Lt(pages * 1.5)));
  for (const char* name : {"cycles", "instructions", "cache-misses", "context-switches"}) {
    const bool is_lost = std::ranges::count(result.losses, name, &Loss::what) > 0;
    EXPECT_TRUE(is_lost || result.by_region[1].contains(name)) << name;
  }
}

TEST(RegionCounters, CountsInstructionsWhereThereIsAPmu) {
  RegionCounters counters({gettid()}, 1);
  counters.start();
  touch_fresh_pages();
  counters.stop(0);
  const RegionCounters::Result result = counters.per_call(1);
  const auto loss = std::ranges::find(result.losses, "instructions", &Loss::what);
  if (loss != result.losses.end()) {
    EXPECT_FALSE(result.by_region.at(0).contains("instructions"));
    GTEST_SKIP() << loss->reason;
  }
  EXPECT_GT(result.by_region.at(0).at("instructions"), pages);
}

TEST(Host, ReadsTheCpu) {
  const ScratchFolder root;
  root.write("proc/cpuinfo", "model\t\t: 49\nmodel name\t: Some CPU @ 2GHz\nflags\t\t: fma avx2\n");
  EXPECT_THAT(cpu_identity(root.path()), FieldsAre("Some CPU @ 2GHz", ElementsAre("fma", "avx2")));
  root.write("proc/cpuinfo", "processor\t: 0\nFeatures\t: fp asimd\n");
  EXPECT_THAT(cpu_identity(root.path()), FieldsAre("", ElementsAre("fp", "asimd")));
}

TEST(Host, UnknownFactsAreAbsent) {
  const ScratchFolder root;
  EXPECT_FALSE(quota_cores(root.path()));
  EXPECT_FALSE(available_memory_bytes(root.path()));
  EXPECT_FALSE(peak_memory_bytes(root.path()));
  EXPECT_THAT(counter_support(root.path()), FieldsAre(false, std::nullopt));
}

TEST(Host, TakesTheTightestLimitsOfVersion2Groups) {
  const ScratchFolder root;
  root.write("proc/meminfo", "MemTotal: 99 kB\nMemAvailable:   8 kB\n");
  root.write("proc/self/cgroup", "0::/jobs/7\n");
  root.write("sys/fs/cgroup/jobs/7/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/7/memory.max", "max\n");
  EXPECT_FALSE(quota_cores(root.path()));
  EXPECT_EQ(available_memory_bytes(root.path()), 8192);

  root.write("sys/fs/cgroup/jobs/cpu.max", "150000 100000\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  root.write("sys/fs/cgroup/jobs/memory.current", "4000\n");
  root.write("sys/fs/cgroup/jobs/memory.stat", "anon 3000\ninactive_file 700\nactive_file 300\n");
  EXPECT_EQ(quota_cores(root.path()), 1.5);
  EXPECT_EQ(available_memory_bytes(root.path()), 2000);
}

TEST(Host, TakesTheLimitsOfVersion1GroupsInAContainer) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/1\n3:memory:/docker/1\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_FALSE(quota_cores(root.path()));
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(quota_cores(root.path()), 0.5);
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n");
  root.write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  EXPECT_EQ(available_memory_bytes(root.path()), 1500);
}

TEST(Host, ReadsPeakMemoryAndCounterSupport) {
  const ScratchFolder root;
  root.write("proc/self/status", "VmPeak:\t 90 kB\nVmHWM:\t    3 kB\n");
  root.write("proc/sys/kernel/perf_event_paranoid", "-1\n");
  root.write("sys/bus/event_source/devices/cpu_core/events/cpu-cycles", "");
  EXPECT_EQ(peak_memory_bytes(root.path()), 3072);
  EXPECT_THAT(counter_support(root.path()), FieldsAre(true, -1));
}

TEST(Host, PinsOnlyTheCallingThread) {
  const std::vector<int> allowed = allowed_cores();
  ASSERT_THAT(allowed, Not(IsEmpty()));
  std::thread([&] {
    EXPECT_TRUE(pin_this_thread({allowed.back()}));
    EXPECT_THAT(allowed_cores(), ElementsAre(allowed.back()));
    EXPECT_FALSE(pin_this_thread({}));
  }).join();
  EXPECT_EQ(allowed_cores(), allowed);
}

}  // namespace
}  // namespace perfdiff::testing
