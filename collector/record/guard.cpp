#include "collector/record/guard.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>

namespace perfdiff {
namespace {

// The kernel closes the lifeline's other end when the program dies.
[[noreturn]] void stand_by(int lifeline, const std::function<void()>& last_act) noexcept {
  setsid();
  prctl(PR_SET_NAME, "guard");  // so that a kill of perfdiff by name spares it
  dup2(lifeline, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  pollfd closed{.fd = STDIN_FILENO};
  while (poll(&closed, 1, -1) < 0) continue;
  last_act();
  _exit(0);
}

std::shared_ptr<pid_t> number_shared_with_forks() {
  void* page =
      mmap(nullptr, sizeof(pid_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::system_error(errno, std::generic_category());
  return {static_cast<pid_t*>(page), [](pid_t* number) { munmap(number, sizeof(pid_t)); }};
}

}  // namespace

Guard::Guard(const std::function<void()>& last_act) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    error_ = errno;
    return;
  }
  const Descriptor reader(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  sigset_t all;
  sigset_t usual;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &usual);
  process_ = fork();
  if (process_ == 0) stand_by(reader.number(), last_act);
  if (process_ < 0) error_ = errno;
  pthread_sigmask(SIG_SETMASK, &usual, nullptr);
}

Guard::~Guard() {
  if (process_ < 0) return;
  kill(process_, SIGKILL);
  reap(process_);
}

ChildGuard::ChildGuard(void (*kill_child)(pid_t))
    : child_(number_shared_with_forks()), guard_([&] {
        if (*child_ > 0) kill_child(*child_);
      }) {
  if (guard_.error() != 0) throw std::system_error(guard_.error(), std::generic_category());
}

// posix_spawn would leave a gap: it gives the child's number to the parent, which may be dead by
// then. This child writes its own, and holds the guard's lifeline until it has.
pid_t ChildGuard::start(std::vector<std::string> command, char* const* environment,
                        const std::function<void()>& prepare) const {
  const std::vector<char*> arguments = null_terminated(command);
  // execvpe would hand a file that is no program to the shell.
  const auto execute = command.front().find('/') == std::string::npos ? execvpe : execve;
  Pipe failure = make_pipe();
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category());
  if (child == 0) {
    *child_ = getpid();
    prepare();
    execute(arguments.front(), arguments.data(), environment);
    const int error = errno;
    _exit(write(failure.writer.number(), &error, sizeof error) < 0 ? 126 : 127);
  }
  failure.writer.close();
  int error = 0;
  while (read(failure.reader.number(), &error, sizeof error) < 0 && errno == EINTR) continue;
  if (error == 0) return child;
  *child_ = 0;
  reap(child);
  throw std::system_error(error, std::generic_category());
}

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// Once stopped, it starts no more children. Those that it has go first, while they can be found.
void kill_family(pid_t process) {
  kill(process, SIGSTOP);
  std::error_code error;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", process), error);
       !error && thread != end(thread); thread.increment(error)) {
    std::ifstream children(thread->path() / "children");
    for (pid_t child = 0; children >> child;) kill_family(child);
  }
  kill(process, SIGKILL);
}

void reap(pid_t child) {
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace perfdiff
