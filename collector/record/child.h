#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace perfdiff::record {

struct Child {
  std::vector<std::string> command;              // it runs with no shell
  std::map<std::string, std::string> variables;  // on top of ours
  bool prints_to_errors = false;                 // so that standard output is left to us
};

// Runs it on our standard streams, and waits. A signal that would end us goes to it instead, and
// if we are killed, so is it.
// Returns how it failed, if it did: "exited with status 1". Throws InputError if it cannot start.
std::optional<std::string> run_to_end(const Child& child);

}  // namespace perfdiff::record
