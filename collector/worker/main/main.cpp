#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>

#include "collector/worker/server.h"

namespace {

constexpr int exit_bad_usage = 2;

// Replies keep the real standard output to themselves. Whatever else is printed joins the log.
FILE* take_standard_output() {
  const int replies = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return fdopen(replies, "w");
}

// Behind a launcher such as ssh, no signal reaches us when perfdiff dies, but the pipe closes.
void exit_when_nobody_listens(int replies) {
  std::thread([replies] {
    pollfd closed{.fd = replies};
    while (poll(&closed, 1, -1) < 0) continue;
    std::_Exit(EXIT_FAILURE);
  }).detach();
}

bool send(FILE* replies, const std::string& line) {
  return std::fwrite(line.data(), 1, line.size(), replies) == line.size() &&
         std::fflush(replies) == 0;
}

}  // namespace

int main(int argument_count, char** arguments) {
  using namespace perfdiff;
  if (argument_count > 1) {
    const std::string flag = arguments[1];
    std::puts("perfdiff-worker " PERFDIFF_VERSION);
    if (flag == "--version") return EXIT_SUCCESS;
    std::puts(
        "perfdiff starts this program itself, to compile and run a model. It takes no flags.");
    return flag == "--help" ? EXIT_SUCCESS : exit_bad_usage;
  }

  std::signal(SIGXFSZ, SIG_IGN);  // a write past `ulimit -f` then fails as on a full disk
  FILE* replies = take_standard_output();
  if (replies == nullptr) return EXIT_FAILURE;
  exit_when_nobody_listens(fileno(replies));
  worker::Server server;
  for (std::string line; std::getline(std::cin, line);) {
    if (!send(replies, protocol::encode(server.answer(line)))) std::_Exit(EXIT_FAILURE);
  }
  // Freeing the model piece by piece would only keep perfdiff waiting.
  std::_Exit(EXIT_SUCCESS);
}
