#pragma once

#include <string>
#include <vector>

#include "compiler_core/select/rivals.h"

// The keys "policy.IMPLEMENTATION.force".
namespace perfdiff::compiler {

// The implementation that the op is forced to take, or null. One that cannot take the op adds a
// warning. Throws InputError if two can.
const Implementation* forced_for(const FusedOp& op, const std::vector<Rival>& rivals,
                                 const Policy& policy, std::vector<std::string>& warnings);

// A warning for each key that names ops which the program lacks.
std::vector<std::string> forced_ops_missing_from(const Program& program, const Policy& policy);

}  // namespace perfdiff::compiler
