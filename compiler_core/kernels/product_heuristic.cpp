#include <algorithm>
#include <limits>

#include "compiler_core/kernels/product.h"

namespace perfdiff::compiler {
namespace {

// Each row of a convolution's tile holds a pointer, and there are only so many scalar registers.
constexpr int64_t most_rows = 8;
constexpr int64_t most_vectors = 8;
constexpr int64_t float_bytes = 4;

// One step of a tile on a core that starts two multiply-adds and two loads a cycle, and whose
// multiply-add takes four.
double cycles_per_step(int64_t rows, int64_t vectors) {
  if (rows == 0 || vectors == 0) return 0;
  // Breaks ties toward tiles that draw less on the second-level cache.
  const double traffic = 0.1 * static_cast<double>(vectors) + 0.02 * static_cast<double>(rows);
  return static_cast<double>(std::max({rows * vectors, rows + vectors, int64_t{8}})) / 2 + traffic;
}

double cycles_per_depth(const ProductSize& size, int64_t lanes, int64_t rows, int64_t vectors) {
  const int64_t tiles = divide_up(size.rows, rows);
  const int64_t tall_tiles = size.rows % tiles;
  const int64_t all_vectors = divide_up(size.columns, lanes);
  const auto panel = [&](int64_t across) {
    return cycles_per_step(size.rows / tiles + 1, across) * static_cast<double>(tall_tiles) +
           cycles_per_step(size.rows / tiles, across) * static_cast<double>(tiles - tall_tiles);
  };
  const int64_t full_panels = all_vectors / vectors;
  return panel(vectors) * static_cast<double>(full_panels) + panel(all_vectors % vectors);
}

Schedule fastest_tile(const ProductSize& size, const Target& target) {
  Schedule best;
  double fewest_cycles = std::numeric_limits<double>::infinity();
  for (int64_t vectors = 1; vectors <= most_vectors; ++vectors) {
    for (int64_t rows = 1; rows <= std::min(most_rows, size.rows); ++rows) {
      // A lone row uses each weight once, straight from memory.
      const int64_t registers = rows * vectors + (rows == 1 ? 1 : vectors) + 1;
      if (registers > target.vector_registers) continue;
      const double cycles = cycles_per_depth(size, target.lanes, rows, vectors);
      if (cycles < fewest_cycles) {
        fewest_cycles = cycles;
        best = {.vectors = vectors, .rows = rows};
      }
    }
  }
  return best;
}

}  // namespace

Schedule product_heuristic(const ProductSize& size, const Target& target) {
  Schedule schedule = fastest_tile(size, target);
  schedule.unroll = 4;
  // Weights that stay in the cache can be swept once for each tile, and the output is then written
  // in order. Others should come from memory as seldom as possible: once for each cacheful of rows.
  if (size.depth * size.columns * float_bytes > target.l2_bytes / 4) {
    const int64_t tile_bytes = schedule.rows * size.fresh_inputs_per_row * float_bytes;
    schedule.block = std::clamp<int64_t>(target.l2_bytes / 2 / tile_bytes, 1,
                                         divide_up(size.rows, schedule.rows));
    schedule.prefetch = schedule.block > 1;
  }
  return schedule;
}

}  // namespace perfdiff::compiler
