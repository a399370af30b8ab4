#pragma once

#include <stdexcept>

namespace perfdiff {

// The user's mistake, not ours: a bad flag, config, model or data file. Its message names the
// cause and the fix, and the program exits 2. A bug of ours is a std::logic_error.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace perfdiff
