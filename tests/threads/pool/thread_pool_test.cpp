#include "compiler_core/runtime/thread_pool.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace perfdiff::testing {
namespace {

TEST(ThreadPool, RunsEveryTaskExactlyOnce) {
  std::mt19937 dice(1);
  for (const int threads : {1, 2, 5}) {
    compiler::ThreadPool pool(threads);
    for (int job = 0; job < 2000; ++job) {
      std::vector<int> runs(dice() % 200);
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

}  // namespace
}  // namespace perfdiff::testing
