#include "compiler_core/runtime/thread_pool.h"

#include <algorithm>
#include <chrono>

namespace perfdiff::compiler {
namespace {

// Enough chunks to even out a thread that was slowed, and few enough that taking them is cheap.
constexpr int64_t most_chunks_per_share = 16;
constexpr std::chrono::milliseconds longest_spin{2};
constexpr int spins_between_yields = 512;

// Yields now and then, since with more threads than cores the awaited one may need this core.
template <typename Condition>
bool spin_until(const Condition& holds) {
  for (int spin = 0; spin < spins_between_yields; ++spin) {
    if (holds()) return true;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }
  std::this_thread::yield();
  return false;
}

}  // namespace

ThreadPool::ThreadPool(int threads) : shares_(threads) {
  try {
    for (int thread = 1; thread < threads; ++thread) {
      threads_.emplace_back(&ThreadPool::serve, this, thread);
    }
  } catch (...) {
    stop();
    throw;
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  stopping_ = true;
  ++announcements_;
  announcements_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::run(int64_t tasks, const TaskRange& work) {
  const auto threads = std::ssize(shares_);
  if (threads == 1 || tasks <= 1) return work(0, tasks);
  work_ = &work;
  tasks_ = tasks;
  chunks_per_share_ = std::min(most_chunks_per_share, (tasks + threads - 1) / threads);
  for (Share& share : shares_)
    share.chunks_left.store(chunks_per_share_, std::memory_order_release);
  announce_and_join(threads * chunks_per_share_);
}

void ThreadPool::on_each_thread(const std::function<void(int)>& function) {
  function(0);
  for (size_t thread = 1; thread < shares_.size(); ++thread) shares_[thread].errand = &function;
  announce_and_join(std::ssize(threads_));
}

void ThreadPool::rest() { resting_ = true; }

void ThreadPool::announce_and_join(int64_t pieces) {
  resting_.store(false, std::memory_order_relaxed);
  ++announcements_;
  announcements_.notify_all();
  take_chunks(0);
  while (!spin_until([&] { return pieces_done_.load(std::memory_order_acquire) == pieces; })) {
  }
  pieces_done_.store(0, std::memory_order_relaxed);
}

void ThreadPool::take_chunks(int thread) {
  const auto threads = std::ssize(shares_);
  int64_t done = 0;
  for (int64_t step = 0; step < threads; ++step) {
    const int64_t owner = (thread + step) % threads;
    std::atomic<int64_t>& chunks_left = shares_[owner].chunks_left;
    while (chunks_left.load(std::memory_order_relaxed) > 0) {
      const int64_t left = chunks_left.fetch_sub(1, std::memory_order_acquire);
      if (left <= 0) break;
      const int64_t chunk = (owner + 1) * chunks_per_share_ - left;
      const int64_t chunks = threads * chunks_per_share_;
      (*work_)(tasks_* chunk / chunks, tasks_ * (chunk + 1) / chunks);
      ++done;
    }
  }
  if (done > 0) pieces_done_.fetch_add(done, std::memory_order_release);
}

void ThreadPool::wait_for_news(uint32_t seen) {
  const auto deadline = std::chrono::steady_clock::now() + longest_spin;
  const auto stop_spinning = [&] {
    return announcements_.load(std::memory_order_relaxed) != seen ||
           resting_.load(std::memory_order_relaxed);
  };
  while (!spin_until(stop_spinning) && std::chrono::steady_clock::now() < deadline) {
  }
  announcements_.wait(seen);
}

void ThreadPool::serve(int thread) {
  for (uint32_t seen = 0;;) {
    wait_for_news(seen);
    seen = announcements_;
    if (stopping_) return;
    if (const auto* errand = shares_[thread].errand.load()) {
      shares_[thread].errand = nullptr;
      (*errand)(thread);
      ++pieces_done_;
    }
    take_chunks(thread);
  }
}

}  // namespace perfdiff::compiler
