#pragma once

#include <sys/types.h>

#include <functional>

#include "collector/probes/descriptor.h"

namespace perfdiff {

// No handler of ours runs on SIGKILL, so a small process stands by. If this program ends in any
// way while the guard lives, that process runs `last_act`.
class Guard {
 public:
  explicit Guard(const std::function<void()>& last_act);
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  // Zero, or why no process could be started. Then nothing is guarded.
  int error() const { return error_; }

 private:
  Descriptor lifeline_;
  pid_t process_ = -1;
  int error_ = 0;
};

// With all its descendants, whatever group or session they have moved to.
void kill_family(pid_t process);

void reap(pid_t child);

}  // namespace perfdiff
