// Runs a fuzz target on each file of a folder. It fails by crashing, or if there are none.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "tests/fuzz/target.h"

// NOLINTNEXTLINE(bugprone-exception-escape): an escaped exception is how a find fails the test.
int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  int replayed = 0;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    std::cerr << entry.path().filename() << '\n';
    std::ostringstream bytes;
    bytes << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    fuzz_one(bytes.view());
    ++replayed;
  }
  return replayed > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
