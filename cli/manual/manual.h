#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

// The man pages and the shell completions, as functions of the command table.
namespace perfdiff::cli {

std::string man_page(const std::vector<Command>& commands);
std::string man_page(const Command& command);

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);
std::string fish_completion(const std::vector<Command>& commands);

}  // namespace perfdiff::cli
