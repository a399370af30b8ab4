#pragma once

#include <chrono>
#include <random>

namespace perfdiff::worker {

// A scheduler takes a shared core away at a fixed time after a process wakes, so it would interrupt
// the same op turn after turn, and that op would look slow. While the core is shared, this starts
// each turn at a random point of the time slice, which makes the interruptions plain noise.
// Nothing here is timed.
class Stagger {
 public:
  void before_turn();
  void after_turn();

 private:
  std::minstd_rand random_{std::random_device()()};
  std::chrono::nanoseconds off_core_at_start_{};
  bool core_is_shared_ = true;  // until a turn shows otherwise
};

}  // namespace perfdiff::worker
