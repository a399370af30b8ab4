#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace perfdiff::cli {

std::string usage_of(const Flag& flag);        // "-o, --out DIR"
std::string usage_of(const Command& command);  // "perfdiff run A B [FLAGS]"

std::string help_text(const std::vector<Command>& commands);
std::string help_text(const Command& command);

}  // namespace perfdiff::cli
