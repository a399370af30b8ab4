#include "collector/worker/stagger.h"

#include <ctime>

namespace perfdiff::worker {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds longest_delay{8000};  // two of Linux's usual time slices
constexpr std::chrono::microseconds least_loss_to_sharing{1000};

// Grows for as long as this thread is not running.
std::chrono::nanoseconds time_off_core() {
  timespec on_core{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &on_core);
  return Clock::now().time_since_epoch() - std::chrono::seconds(on_core.tv_sec) -
         std::chrono::nanoseconds(on_core.tv_nsec);
}

}  // namespace

void Stagger::before_turn() {
  if (core_is_shared_) {
    // Sleeping would not do, since the slice would start anew on waking.
    const auto delay = std::uniform_real_distribution()(random_) * longest_delay;
    for (const auto end = Clock::now() + delay; Clock::now() < end;) continue;
  }
  off_core_at_start_ = time_off_core();
}

void Stagger::after_turn() {
  core_is_shared_ = time_off_core() - off_core_at_start_ > least_loss_to_sharing;
}

}  // namespace perfdiff::worker
