#include "collector/profile/profile.h"

#include <algorithm>
#include <array>

namespace perfdiff {
namespace {

constexpr auto kind_names =
    std::to_array<std::string_view>({"conv", "matmul", "pool", "norm", "softmax", "reduce",
                                     "elementwise", "move", "reorder", "convert", "other"});
static_assert(kind_names.size() == static_cast<size_t>(OpKind::other) + 1);

}  // namespace

std::string_view name_of(OpKind kind) { return kind_names.at(static_cast<size_t>(kind)); }

OpKind op_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  return found == kind_names.end() ? OpKind::other
                                   : static_cast<OpKind>(found - kind_names.begin());
}

}  // namespace perfdiff
