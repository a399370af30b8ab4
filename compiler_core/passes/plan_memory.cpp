#include "compiler_core/passes/plan_memory.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace perfdiff::compiler {
namespace {

bool overlap_in_time(const Lifetime& a, const Lifetime& b) {
  return a.first_step <= b.last_step && b.first_step <= a.last_step;
}

}  // namespace

// Largest first, each into the lowest gap that is free for all its life.
Arena plan_memory(const std::vector<Lifetime>& buffers) {
  std::vector<size_t> by_size(buffers.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::sort(by_size, {}, [&](size_t i) { return std::pair(-buffers[i].bytes, i); });

  Arena arena{.offsets = std::vector<int64_t>(buffers.size())};
  std::multimap<int64_t, size_t> placed;  // by offset
  for (const size_t index : by_size) {
    const int64_t bytes = whole_lines(buffers[index].bytes);
    int64_t offset = 0;
    for (const auto& [other_offset, other] : placed) {
      if (offset + bytes <= other_offset) break;
      if (overlap_in_time(buffers[index], buffers[other])) {
        offset = std::max(offset, other_offset + whole_lines(buffers[other].bytes));
      }
    }
    placed.emplace(offset, index);
    arena.offsets[index] = offset;
    arena.bytes = std::max(arena.bytes, offset + bytes);
  }
  return arena;
}

}  // namespace perfdiff::compiler
