#pragma once

#include <string>

namespace perfdiff::compiler {

// The linker's hash of the running program, as raw bytes.
std::string build_id();

}  // namespace perfdiff::compiler
