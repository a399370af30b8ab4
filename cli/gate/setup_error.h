#pragma once

#include "compiler_core/model/error.h"

namespace perfdiff::cli {

// A fault of A or of the store. Every commit of a bisection would meet it, so none is skipped.
class SetupError : public InputError {
 public:
  using InputError::InputError;
};

template <typename Step>
auto as_setup(const Step& step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw SetupError(error.what());
  }
}

}  // namespace perfdiff::cli
