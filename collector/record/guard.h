#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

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

// Starts a child, and guards it from its first moment.
class ChildGuard {
 public:
  explicit ChildGuard(void (*kill_child)(pid_t));  // throws std::system_error

  // `prepare` runs in the child, between fork and exec. Throws std::system_error.
  pid_t start(std::vector<std::string> command, char* const* environment,
              const std::function<void()>& prepare) const;

 private:
  std::shared_ptr<pid_t> child_;
  Guard guard_;
};

// As exec takes them. They point into `words`.
std::vector<char*> null_terminated(std::vector<std::string>& words);

// With all its descendants, whatever group or session they have moved to.
void kill_family(pid_t process);

void reap(pid_t child);

}  // namespace perfdiff
