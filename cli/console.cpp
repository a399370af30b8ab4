#include "cli/console.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "cli/report/text.h"
#include "compiler_core/model/error.h"

namespace perfdiff::cli {
namespace {

constexpr int narrowest_page = 60;

std::string_view environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool takes_colour(int descriptor) {
  return isatty(descriptor) != 0 && environment_variable("NO_COLOR").empty() &&
         environment_variable("TERM") != "dumb";
}

int columns_of(int descriptor) {
  winsize size{};
  const bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : report::widest_page;
}

// Not wrapped, so that a message can be searched for in a log.
void print_message(const std::string& label, report::Tone tone, std::string_view text) {
  std::string message = takes_colour(STDERR_FILENO) ? report::painted(label, tone) : label;
  do {
    const size_t end = std::min(text.find('\n'), text.size());
    message += report::printable(text.substr(0, end)) + '\n';
    text.remove_prefix(std::min(end + 1, text.size()));
  } while (!text.empty());
  std::fputs(message.c_str(), stderr);
}

}  // namespace

report::Screen output_screen() {
  return {.width = std::clamp(columns_of(STDOUT_FILENO), narrowest_page, report::widest_page),
          .colour = takes_colour(STDOUT_FILENO)};
}

void print(std::string_view text) {
  const bool is_written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (is_written || errno == EPIPE) return;
  throw InputError(fmt::format("cannot write to standard output: {}.", std::strerror(errno)));
}

void print_error(std::string_view text) { print_message("error: ", report::Tone::bad, text); }

void print_warning(std::string_view text) {
  print_message("warning: ", report::Tone::caution, text);
}

ProgressLine::~ProgressLine() { erase(); }

void ProgressLine::show(const std::string& status) {
  if (isatty(STDERR_FILENO) == 0) return;
  // A line that wrapped could not be erased.
  const std::string line = report::shortened(status, std::max(columns_of(STDERR_FILENO) - 1, 1));
  erase();
  std::fputs(line.c_str(), stderr);
  width_ = report::width_of(line);
}

void ProgressLine::erase() {
  if (width_ > 0) std::fprintf(stderr, "\r%*s\r", width_, "");
  width_ = 0;
}

}  // namespace perfdiff::cli
