#include "tests/cli/program.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace perfdiff::testing {
namespace {

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// GTEST_SKIP leaves only the function that it is in. GoogleTest takes this exception as "reported".
void skip_if_no_compiler(const std::string& printed) {
  constexpr const char* reason = "-DPERFDIFF_COMPILER=ON";
  if (printed.find(reason) == std::string::npos) return;
  [&] { GTEST_SKIP() << "it needs a build with " << reason; }();
  throw ::testing::AssertionException({::testing::TestPartResult::kSkip, "", 0, reason});
}

}  // namespace

pid_t ProgramTest::start(const Words& words, const Words& variables, int terminal) const {
  Words arguments = words;
  arguments.insert(arguments.begin(), PERFDIFF_PROGRAM);
  Words environment = variables;
  environment.emplace_back("PATH=/usr/bin:/bin");
  environment.push_back("PERFDIFF_CACHE=" + (folder.path() / "cache").string());
  // GCC 12's leak check can crash on the thread-local data of a library that was loaded late.
  environment.emplace_back("ASAN_OPTIONS=intercept_tls_get_addr=0");

  const pid_t process = fork();
  if (process < 0) throw std::runtime_error("cannot fork");
  if (process > 0) return process;
  std::signal(SIGINT, SIG_DFL);  // a shell's background job inherits it ignored
  std::filesystem::current_path(folder.path());
  dup2(terminal >= 0 ? terminal : creat("stdout", 0600), STDOUT_FILENO);
  dup2(terminal >= 0 ? terminal : creat("stderr", 0600), STDERR_FILENO);
  execve(PERFDIFF_PROGRAM, pointers_to(arguments).data(), pointers_to(environment).data());
  _exit(127);
}

Outcome ProgramTest::finish(pid_t process) const {
  int status = 0;
  waitpid(process, &status, 0);
  Outcome outcome{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                  folder.read("stdout"), folder.read("stderr")};
  skip_if_no_compiler(outcome.out + outcome.err);
  return outcome;
}

std::string ProgramTest::output_of(const Words& words) const {
  const Outcome outcome = perfdiff(words);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

std::string ProgramTest::on_a_terminal(const Words& words, const Words& variables) const {
  int reader = -1;
  int terminal = -1;
  const winsize size{.ws_row = 24, .ws_col = 80};
  if (openpty(&reader, &terminal, nullptr, nullptr, &size) != 0) {
    throw std::runtime_error("cannot open a terminal");
  }
  const pid_t process = start(words, variables, terminal);
  close(terminal);
  std::string shown;
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(reader, buffer.data(), buffer.size())) > 0;) {
    shown.append(buffer.data(), count);
  }
  close(reader);
  const int status = finish(process).status;
  skip_if_no_compiler(shown);
  EXPECT_EQ(status, 0) << shown;
  return shown;
}

void ProgramTest::write_script(const std::string& name, const std::string& body) const {
  std::filesystem::permissions(folder.write(name, "#!/bin/sh\n" + body),
                               std::filesystem::perms::owner_all);
}

}  // namespace perfdiff::testing
