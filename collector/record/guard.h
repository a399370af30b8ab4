#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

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

// Guards a child from its first moment: it stands by before the child starts, and posix_spawn holds
// signals back until it has written the child's number where the guard can read it.
class ChildGuard {
 public:
  explicit ChildGuard(void (*kill_child)(pid_t));  // throws std::system_error

  pid_t* child() const { return child_.get(); }  // for posix_spawn

 private:
  std::shared_ptr<pid_t> child_;
  Guard guard_;
};

// With all its descendants, whatever group or session they have moved to.
void kill_family(pid_t process);

void reap(pid_t child);

}  // namespace perfdiff
