#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "compiler_core/roofline.h"
#include "compiler_core/runtime/thread_pool.h"
#include "tests/compiler_core/test_graph.h"

namespace perfdiff::testing {
namespace {

TEST(ThreadPool, RunsEveryTaskExactlyOnce) {
  Dice dice(1);
  for (const int threads : {1, 2, 5}) {
    compiler::ThreadPool pool(threads);
    for (int job = 0; job < 2000; ++job) {
      std::vector<int> runs(dice.between(0, 200));
      pool.run(std::ssize(runs), [&](int64_t first, int64_t end) {
        for (int64_t task = first; task < end; ++task) ++runs[task];
      });
      ASSERT_EQ(runs, std::vector(runs.size(), 1));
      if (job % 100 == 0) pool.rest();
    }
  }
}

TEST(ThreadPool, VisitsEachOfItsThreads) {
  compiler::ThreadPool pool(4);
  for (int round = 0; round < 50; ++round) {
    std::vector<std::thread::id> ids(4);
    pool.on_each_thread([&](int thread) { ids[thread] = std::this_thread::get_id(); });
    ASSERT_EQ(ids[0], std::this_thread::get_id());
    ASSERT_EQ(std::set(ids.begin(), ids.end()).size(), 4);
    ASSERT_THAT(ids, ::testing::Not(::testing::Contains(std::thread::id())));
    pool.rest();
  }
}

TEST(Plan, TellsItsObserverOfEachOpInOrder) {
  struct Recorder : compiler::OpObserver {
    void op_started(size_t op) override { events += "(" + std::to_string(op); }
    void op_finished(size_t op) override { events += std::to_string(op) + ")"; }
    std::string events;
  };
  TestGraph test;
  test.output(test.conv(test.conv(test.input({1, 2, 1, 1}), 3), 4));
  Recorder recorder;
  compiler::compile(test.graph, {}).plan.run(&recorder);
  EXPECT_EQ(recorder.events, "(00)(11)");
}

TEST(Roofline, CoversWorkingSetsFromTheFirstCacheToMainMemory) {
  const compiler::Roofline roofline = compiler::measure_roofline({.threads = 2});
  EXPECT_GT(roofline.flops_per_second, 0);
  int64_t previous = 0;
  for (const auto& [working_set_bytes, bytes_per_second] : roofline.bandwidths) {
    EXPECT_GT(working_set_bytes, previous);
    previous = working_set_bytes;
    EXPECT_GT(bytes_per_second, 0);
  }
  EXPECT_GE(previous, 100 << 20);
}

}  // namespace
}  // namespace perfdiff::testing
