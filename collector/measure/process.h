#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/record/guard.h"

namespace perfdiff {

using Seconds = std::chrono::duration<double>;

// A child that we talk to by lines. Neither it, nor its descendants, nor anything in its process
// group outlives this object or this program, however the program ends.
class Process {
 public:
  using LineFilter = std::function<bool(std::string_view line)>;
  static constexpr size_t longest_line_bytes = size_t{256} << 20;

  // Runs `command` with no shell. Throws std::system_error if it cannot start.
  explicit Process(const std::vector<std::string>& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Never blocks or raises SIGPIPE. What does not fit in the pipe goes during read_line().
  void write(std::string_view text);

  // The next line of its standard output, or nothing once that has ended or is flooded, or
  // `patience` has run out. The time spent is taken off `patience`. Lines that are not wanted go to
  // the log.
  std::optional<std::string> read_line(Seconds& patience, const LineFilter& is_wanted = {});
  bool is_flooded() const { return unread_.size() > longest_line_bytes; }

  // Closes its standard input and gives it a moment to end. Returns how it did, if it did:
  // "exited with status 1".
  std::optional<std::string> finish();

  // Its standard error goes to the log unasked.
  std::string end_of_log() const;

 private:
  void add_to_log(std::string_view text);
  std::optional<std::string> take_line(size_t searched, const LineFilter& is_wanted);
  void flush_input();
  bool exchange(Seconds longest_wait);  // false if nothing happened
  std::optional<std::string> ending() const;

  Descriptor input_;
  Descriptor input_reader_;  // a pipe that still has a reader cannot raise SIGPIPE
  Descriptor output_;
  Descriptor errors_;
  pid_t child_ = -1;
  std::optional<ChildGuard> guard_;
  std::string unsent_;
  size_t sent_ = 0;  // of `unsent_`, which can hold a whole model
  std::string unread_;
  std::string log_;
};

}  // namespace perfdiff
