#pragma once

#include <string>
#include <string_view>

#include "cli/report/page.h"

// Standard output and standard error.
namespace perfdiff::cli {

// Standard output's width, up to 100, and whether it takes colour.
report::Screen output_screen();

// Throws InputError if standard output cannot take it all. A reader that has left, as `head` does,
// has had all that it wants, and is no error.
void print(std::string_view text);

// "error: ..." and "warning: ...", on standard error. The text may have several lines.
void print_error(std::string_view text);
void print_warning(std::string_view text);

// One line on standard error that each status replaces, and that is erased at the end.
// Writes nothing unless standard error is a terminal.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(const std::string& status);

 private:
  void erase();

  int width_ = 0;
};

}  // namespace perfdiff::cli
