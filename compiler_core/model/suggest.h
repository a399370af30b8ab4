#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfdiff {

// The candidate that is the fewest edits from `word`, for "did you mean" messages.
// `candidates` must not be empty.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace perfdiff
