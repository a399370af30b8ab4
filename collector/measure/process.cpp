#include "collector/measure/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

namespace perfdiff {
namespace {

using Clock = std::chrono::steady_clock;

// Waiting goes in slices, to notice a child that died while its own children hold its pipes. A
// slice counts as no longer than this, so time spent suspended (Ctrl-Z) is not taken for a hang.
constexpr Seconds wait_slice{0.25};
constexpr Seconds time_to_finish{2};
constexpr Seconds finish_slice{0.001};
constexpr size_t log_bytes_kept = 4096;
constexpr size_t log_lines_shown = 20;

// The child leads a session of its own, so that one kill() reaches all that a launcher starts.
pid_t spawn(const std::vector<std::string>& command, const std::array<int, 3>& standard_streams,
            const ChildGuard& guard) {
  return guard.start(command, environ, [&] {
    setsid();
    for (int stream = 0; stream < std::ssize(standard_streams); ++stream) {
      dup2(standard_streams[stream], stream);
      fcntl(stream, F_SETFD, 0);  // the pipe has this very number if our own stream was closed
    }
  });
}

// The group holds those whose parent has died.
void kill_all_of(pid_t child) {
  kill_family(child);
  kill(-child, SIGKILL);
}

void read_some(Descriptor& source, std::string& text) {
  std::array<char, 1 << 16> buffer;
  const ssize_t count = read(source.number(), buffer.data(), buffer.size());
  if (count > 0) {
    text.append(buffer.data(), count);
  } else if (count == 0 || errno != EINTR) {
    source.close();
  }
}

std::string describe_signal(int number) {
  const char* abbreviation = sigabbrev_np(number);
  if (abbreviation == nullptr) return fmt::format("was killed by signal {}", number);
  return fmt::format("was killed by SIG{} ({})", abbreviation,
                     number == SIGKILL ? "often for want of memory" : sigdescr_np(number));
}

}  // namespace

Process::Process(const std::vector<std::string>& command) {
  Pipe input = make_pipe();
  Pipe output = make_pipe();
  Pipe errors = make_pipe();
  child_ = spawn(command, {input.reader.number(), output.writer.number(), errors.writer.number()},
                 guard_.emplace(kill_all_of));
  fcntl(input.writer.number(), F_SETFL, O_NONBLOCK);
  input_ = std::move(input.writer);
  input_reader_ = std::move(input.reader);
  output_ = std::move(output.reader);
  errors_ = std::move(errors.reader);
}

// The child is reaped last: until then, no other process can be given its group's number.
Process::~Process() {
  kill_all_of(child_);
  guard_.reset();
  reap(child_);
}

void Process::write(std::string_view text) {
  unsent_ += text;
  flush_input();
}

void Process::flush_input() {
  const ssize_t count = ::write(input_.number(), unsent_.data() + sent_, unsent_.size() - sent_);
  if (count > 0) sent_ += count;
  if (sent_ < unsent_.size()) return;
  unsent_.clear();
  sent_ = 0;
}

bool Process::exchange(Seconds longest_wait) {
  std::array<pollfd, 3> streams = {{{unsent_.empty() ? -1 : input_.number(), POLLOUT},
                                    {output_.number(), POLLIN},
                                    {errors_.number(), POLLIN}}};
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(longest_wait).count();
  if (poll(streams.data(), streams.size(), static_cast<int>(milliseconds)) <= 0) return false;
  if (streams[0].revents != 0) flush_input();
  if (streams[1].revents != 0) read_some(output_, unread_);
  if (streams[2].revents != 0) {
    std::string text;
    read_some(errors_, text);
    add_to_log(text);
  }
  return true;
}

// `searched` says how much of what is unread is known to hold no newline.
std::optional<std::string> Process::take_line(size_t searched, const LineFilter& is_wanted) {
  std::optional<std::string> wanted;
  size_t start = 0;
  while (!wanted) {
    const size_t end = unread_.find('\n', std::max(start, searched));
    if (end == std::string::npos) break;
    const std::string_view line = std::string_view(unread_).substr(start, end - start);
    if (!is_wanted || is_wanted(line)) {
      wanted = line;
    } else if (!line.empty()) {
      add_to_log(line);
      add_to_log("\n");
    }
    start = end + 1;
  }
  unread_.erase(0, start);
  return wanted;
}

std::optional<std::string> Process::read_line(Seconds& patience, const LineFilter& is_wanted) {
  for (size_t searched = 0;;) {
    const Clock::time_point start = Clock::now();
    if (std::optional<std::string> line = take_line(searched, is_wanted)) return line;
    searched = unread_.size();
    if (!output_.is_open() || patience.count() <= 0 || is_flooded()) return std::nullopt;
    const bool has_ended = ending().has_value();
    if (!exchange(has_ended ? Seconds(0) : std::min(patience, wait_slice)) && has_ended) {
      return std::nullopt;
    }
    patience -= std::min<Seconds>(Clock::now() - start, wait_slice);
  }
}

std::optional<std::string> Process::ending() const {
  siginfo_t state{};
  if (waitid(P_PID, child_, &state, WEXITED | WNOHANG | WNOWAIT) != 0) return "ended";
  if (state.si_pid == 0) return std::nullopt;
  if (state.si_code == CLD_EXITED) return fmt::format("exited with status {}", state.si_status);
  return describe_signal(state.si_status);
}

std::optional<std::string> Process::finish() {
  input_.close();
  const auto deadline = Clock::now() + time_to_finish;
  std::optional<std::string> how;
  // Once it has ended, this goes on for as long as its last words are in the pipes.
  for (bool more = true; (!how || more) && Clock::now() < deadline;) {
    how = ending();
    more = exchange(how ? Seconds(0) : finish_slice);
    add_to_log(std::exchange(unread_, {}));
  }
  return how;
}

void Process::add_to_log(std::string_view text) {
  log_ += text.substr(text.size() - std::min(text.size(), log_bytes_kept));
  if (log_.size() > log_bytes_kept) log_.erase(0, log_.size() - log_bytes_kept);
}

std::string Process::end_of_log() const {
  std::string log = log_.substr(0, log_.find_last_not_of("\r\n") + 1);
  std::ranges::replace(log, '\0', ' ');  // it would end an exception's message
  size_t start = log.size();
  for (size_t lines = 0; start > 0; --start) {
    if (log[start - 1] == '\n' && ++lines == log_lines_shown) break;
  }
  return log.substr(start);
}

}  // namespace perfdiff
