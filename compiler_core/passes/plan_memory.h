#pragma once

#include <cstdint>
#include <vector>

namespace perfdiff::compiler {

constexpr int64_t whole_lines(int64_t bytes) {
  constexpr int64_t cache_line = 64;
  return (bytes + cache_line - 1) / cache_line * cache_line;
}

struct Lifetime {
  int64_t bytes = 0;
  int64_t first_step = 0;
  int64_t last_step = 0;  // included
};

struct Arena {
  std::vector<int64_t> offsets;  // on cache lines
  int64_t bytes = 0;
};

// Lets buffers that are never live together share memory.
Arena plan_memory(const std::vector<Lifetime>& buffers);

}  // namespace perfdiff::compiler
