#pragma once

#include "cli/command.h"

namespace perfdiff::cli {

Flag sweep_flag();

// `perfdiff run` with --sweep.
void sweep(const Arguments& arguments);

}  // namespace perfdiff::cli
