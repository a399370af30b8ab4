#include "compiler_core/model/suggest.h"

#include <algorithm>
#include <numeric>

namespace perfdiff {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> previous(to.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  std::vector<size_t> current = previous;
  for (const char letter : from) {
    current[0] = previous[0] + 1;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t replace = previous[i] + (letter == to[i] ? 0 : 1);
      current[i + 1] = std::min({replace, previous[i + 1] + 1, current[i] + 1});
    }
    std::swap(previous, current);
  }
  return previous.back();
}

}  // namespace

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  return *std::ranges::min_element(candidates, {}, [&](const std::string& candidate) {
    return std::pair(!candidate.starts_with(word), edit_distance(word, candidate));
  });
}

}  // namespace perfdiff
