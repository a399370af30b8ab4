#include "collector/record/child.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include "collector/record/guard.h"
#include "compiler_core/model/error.h"

namespace perfdiff::record {
namespace {

// While it lives, these signals wait to be asked for.
struct HeldSignals {
  HeldSignals() {
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCHLD}) sigaddset(&held, number);
    pthread_sigmask(SIG_BLOCK, &held, &usual);
    std::signal(SIGCHLD, SIG_DFL);  // were it ignored, the child's status would be thrown away
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    // One that ended the child must not end us as well, before its recording is saved.
    const timespec at_once{};
    while (sigtimedwait(&held, nullptr, &at_once) > 0) continue;
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  }

  sigset_t held{};
  sigset_t usual{};
};

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> lines;
  for (char** line = environ; *line != nullptr; ++line) {
    if (!variables.contains({*line, std::strcspn(*line, "=")})) lines.emplace_back(*line);
  }
  for (const auto& [name, value] : variables) lines.push_back(fmt::format("{}={}", name, value));
  return lines;
}

std::string how_to_start(const std::string& program, int error) {
  if (error == ENOEXEC) return "A script needs a #! line, or its interpreter before it.";
  if (error != ENOENT) return "Name a program that you may run.";
  if (program.find(' ') != std::string::npos) {
    return "No shell splits the command, so do not quote it as a whole.";
  }
  return "Check its name. A program in this folder needs ./ before it.";
}

pid_t start(const Child& child, const sigset_t& mask, const ChildGuard& guard) {
  std::vector<std::string> environment = environment_with(child.variables);
  try {
    return guard.start(child.command, null_terminated(environment).data(), [&] {
      if (child.prints_to_errors) dup2(STDERR_FILENO, STDOUT_FILENO);
      pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    });
  } catch (const std::system_error& error) {
    const std::string& program = child.command.front();
    throw InputError(fmt::format("cannot start '{}': {}. {}", program, error.code().message(),
                                 how_to_start(program, error.code().value())));
  }
}

}  // namespace

std::optional<std::string> run_to_end(const Child& child) {
  const HeldSignals signals;
  const ChildGuard guard(kill_family);
  const pid_t process = start(child, signals.usual, guard);
  int status = 0;
  while (waitpid(process, &status, WNOHANG) == 0) {
    siginfo_t sender{};
    const int number = sigwaitinfo(&signals.held, &sender);
    // Ctrl-C comes from the terminal's driver, which has sent it to the child too.
    const bool is_from_keyboard = sender.si_code == SI_KERNEL && number != SIGHUP;
    if (number > 0 && number != SIGCHLD && !is_from_keyboard) kill(process, number);
  }
  if (WIFSIGNALED(status)) {
    return fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
  }
  if (WEXITSTATUS(status) == 0) return std::nullopt;
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace perfdiff::record
