#include "compiler_core/select/forcing.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"

namespace perfdiff::compiler {
namespace {

// Where `list` names the op. A name with commas in it takes several places.
auto places_of(const FusedOp& op, const std::vector<std::string>& list) {
  return std::ranges::search(list, comma_separated(op.name));
}

}  // namespace

const Implementation* forced_for(const FusedOp& op, const std::vector<Rival>& rivals,
                                 const Policy& policy, std::vector<std::string>& warnings) {
  const Implementation* forced = nullptr;
  for (const auto& [name, own] : policy.by_implementation) {
    if (own.forced_ops.empty() || places_of(op, own.forced_ops).empty()) continue;
    const auto rival =
        std::ranges::find(rivals, name, [](const Rival& one) { return one.implementation->name; });
    if (rival == rivals.end() || !rival->is_fit) {
      const std::string why = rival == rivals.end() ? "it is not for ops of this kind or type"
                                                    : rival->obstacles.front().reason;
      warnings.push_back(
          fmt::format("policy.{0}.force has no effect on '{1}', which {0} cannot compute: {2}.",
                      name, op.name, why));
    } else if (forced != nullptr) {
      throw InputError(
          fmt::format("policy.{}.force and policy.{}.force both name '{}'; take it out of one",
                      forced->name, name, op.name));
    } else {
      forced = rival->implementation;
    }
  }
  return forced;
}

std::vector<std::string> forced_ops_missing_from(const Program& program, const Policy& policy) {
  std::vector<std::string> warnings;
  for (const auto& [implementation, own] : policy.by_implementation) {
    std::vector<std::string> missing = own.forced_ops;
    if (missing.empty()) continue;
    std::vector<std::string> names;
    for (const FusedOp& op : program.ops) {
      names.push_back(op.name);
      for (const std::string& found : places_of(op, own.forced_ops)) std::erase(missing, found);
    }
    if (missing.empty()) continue;
    std::string& warning = warnings.emplace_back(
        fmt::format("policy.{}.force names '{}', but the compiled model has no such op.",
                    implementation, fmt::join(missing, "', '")));
    if (!names.empty())
      warning += fmt::format(" Did you mean '{}'?", nearest_word(missing[0], names));
  }
  return warnings;
}

}  // namespace perfdiff::compiler
