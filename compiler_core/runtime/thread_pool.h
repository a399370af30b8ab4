#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace perfdiff::compiler {

// The caller is thread 0. Between jobs the others spin for a moment, since waking a sleeping thread
// takes longer than many ops do, and then sleep.
class ThreadPool {
 public:
  using TaskRange = std::function<void(int64_t first, int64_t end)>;

  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Covers [0, tasks) once. Each thread starts on its own share, so that it mostly reads what it
  // wrote in the op before, and then helps with the others'. It never waits for a thread that has
  // not started.
  void run(int64_t tasks, const TaskRange& work);

  void on_each_thread(const std::function<void(int)>& function);
  void rest();

 private:
  static constexpr size_t cache_line = 64;

  // Chunks of one thread's share that nobody has taken yet.
  struct alignas(cache_line) Share {
    std::atomic<int64_t> chunks_left = 0;
    std::atomic<const std::function<void(int)>*> errand = nullptr;
  };

  void serve(int thread);
  void wait_for_news(uint32_t seen);
  void take_chunks(int thread);
  void announce_and_join(int64_t pieces);
  void stop();

  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  // Written only while no chunk is on offer, and read only by a thread that holds one.
  const TaskRange* work_ = nullptr;
  int64_t tasks_ = 0;
  int64_t chunks_per_share_ = 0;
  std::atomic<bool> resting_ = true;
  std::atomic<bool> stopping_ = false;
  alignas(cache_line) std::atomic<uint32_t> announcements_ = 0;
  alignas(cache_line) std::atomic<int64_t> pieces_done_ = 0;
};

}  // namespace perfdiff::compiler
