#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/scratch_folder.h"

namespace perfdiff::testing {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  // as a shell gives it: 128 and the signal, if one ended the program
  std::string out;
  std::string err;
};

// Runs the built perfdiff in a scratch folder, which also holds the kernel cache.
class ProgramTest : public ::testing::Test {
 protected:
  Outcome perfdiff(const Words& words) const { return finish(start(words)); }
  // Expects success, and returns standard output.
  std::string output_of(const Words& words) const;
  // Both streams go to one terminal, 80 columns wide. `variables` are "NAME=VALUE".
  std::string on_a_terminal(const Words& words, const Words& variables) const;

  // `terminal` takes both streams in place of files.
  pid_t start(const Words& words, const Words& variables = {}, int terminal = -1) const;
  Outcome finish(pid_t process) const;

  void write_script(const std::string& name, const std::string& body) const;

  ScratchFolder folder;
};

}  // namespace perfdiff::testing
