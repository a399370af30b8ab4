#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfdiff {

// For "did you mean" messages: a candidate that `word` begins, or else the fewest edits from it.
// `candidates` must not be empty.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace perfdiff
