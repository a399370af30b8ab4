#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace perfdiff::cli {

std::string help_text(const std::vector<Command>& commands);
std::string help_text(const Command& command);

}  // namespace perfdiff::cli
