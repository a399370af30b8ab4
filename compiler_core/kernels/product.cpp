#include "compiler_core/kernels/product.h"

namespace perfdiff::compiler {
namespace {

// A loop this short is written out in full.
constexpr int64_t longest_unrolled_run = 9;

// Rows are dealt out evenly: the first `tall_tiles` have `rows`, and the rest one fewer. A thin
// last tile would take nearly as long as a full one.
struct Tiling {
  int64_t lanes;
  int64_t width;
  int64_t panels;
  int64_t tiles;
  int64_t rows;
  int64_t tall_tiles;
  int64_t blocks;
  int64_t block;
};

Tiling tiling_of(const KernelWriter& writer, const Product& product) {
  const int64_t all_rows = product.rows.size();
  Tiling tiling{.lanes = writer.lanes(), .width = writer.width()};
  tiling.panels = divide_up(product.columns, tiling.width);
  tiling.tiles = divide_up(all_rows, writer.schedule().rows);
  tiling.rows = divide_up(all_rows, tiling.tiles);
  tiling.tall_tiles = all_rows - tiling.tiles * (tiling.rows - 1);
  tiling.blocks = divide_up(tiling.tiles, writer.schedule().block);
  tiling.block = divide_up(tiling.tiles, tiling.blocks);
  return tiling;
}

// Calls `body` with the number of columns in `panel`: all panels but the last are full.
void for_panel_columns(StageBuilder& builder, const Product& product, const Tiling& tiling,
                       const Expr& panel, const std::function<void(int64_t)>& body) {
  builder.split_at(panel, product.columns / tiling.width, tiling.panels,
                   [&](bool full) { body(full ? tiling.width : product.columns % tiling.width); });
}

// Nested loops over the depth. `body` gets the offset under `strides` and the row-major count.
void for_each_step(StageBuilder& builder, const View& depth, int64_t unroll,
                   const std::function<void(const Expr& offset, const Expr& step)>& body) {
  const std::vector<Axes> runs = merge_axes(depth.shape, axes_between(0, depth.rank()), {depth});
  const std::function<void(size_t, const Expr&, const Expr&)> nest =
      [&](size_t level, const Expr& offset, const Expr& step) {
        if (level == runs.size()) return body(offset, step);
        const int64_t extent = model::element_count(pick(depth.shape, runs[level]));
        int64_t factor = level + 1 == runs.size() ? unroll : 1;
        if (factor > 1 && extent > 0 && extent <= longest_unrolled_run) factor = extent;
        builder.unrolled_loop("k", extent, factor, [&](const Expr& k) {
          nest(level + 1, builder.let("offset", offset + k * depth.strides[runs[level].back()]),
               builder.let("step", step * extent + k));
        });
      };
  nest(0, 0, 0);
}

// [batch, panel, depth, width], with zeros past the last column.
View pack_right(KernelWriter& writer, const Product& product, const Tiling& tiling) {
  const int64_t depth = product.depth.size();
  View packed = writer.room_for(
      product.right, {product.batches.size() * tiling.panels, depth, tiling.width}, {0, 1, 2});
  writer.add_stage("pack", packed, 2 * packed.size(), [&](StageBuilder& builder) {
    const loop::Buffer source = builder.bind("input", product.right);
    const loop::Buffer destination = builder.bind("packed", packed);
    builder.parallel_loop(packed.shape[0], [&](const Expr& task) {
      const Expr panel = builder.let("panel", task % tiling.panels);
      const Expr start =
          builder.let("start", flat_offset(task / tiling.panels, product.batches.extents,
                                           product.batches.right_strides) +
                                   panel * (tiling.width * product.column_stride));
      for_panel_columns(builder, product, tiling, panel, [&](int64_t columns) {
        const View steps{.shape = product.depth.extents, .strides = product.depth.right_strides};
        for_each_step(builder, steps, 1, [&](const Expr& offset, const Expr& step) {
          const Expr values = load(source, start + offset, columns, product.column_stride);
          builder.store(destination, (task * depth + step) * tiling.width,
                        resize_lanes(values, tiling.width, 0.0F));
        });
      });
    });
  });
  return packed;
}

struct Tile {
  Expr batch;
  Expr first_row;
  Expr first_column;
  Expr panel_start;  // in the packed operand
  Expr place_in_block;
  int64_t rows;
  int64_t columns;
};

class TileWriter {
 public:
  TileWriter(const KernelWriter& writer, StageBuilder& builder, const Product& product,
             const Tiling& tiling, const View& packed)
      : writer_(writer),
        builder_(builder),
        product_(product),
        tiling_(tiling),
        left_(builder.bind("left", product.left)),
        packed_(builder.bind("packed", packed)) {}

  void write(const Tile& tile) {
    std::vector<Expr> sums;  // row-major
    for_each_register(tile, [&](const Point& point) {
      const Expr bias = product_.bias ? builder_.read("bias", *product_.bias, point) : 0.0F;
      const Expr start =
          product_.bias ? resize_lanes(bias, tiling_.lanes, 0.0F) : broadcast(bias, tiling_.lanes);
      sums.push_back(builder_.variable("sum", start));
    });
    accumulate(tile, sums);
    auto sum = sums.begin();
    for_each_register(tile, [&](const Point& point) {
      writer_.finish(builder_, point, resize_lanes(*sum++, point.lanes, 0.0F));
    });
  }

 private:
  void for_each_register(const Tile& tile, const PointBody& body) const {
    for (int64_t row = 0; row < tile.rows; ++row) {
      for (int64_t column = 0; column < tile.columns; column += tiling_.lanes) {
        body(product_.output_point(tile.batch, tile.first_row + row, tile.first_column + column,
                                   std::min(tiling_.lanes, tile.columns - column)));
      }
    }
  }

  std::vector<Expr> row_starts(const Tile& tile) {
    const Expr batch_start =
        flat_offset(tile.batch, product_.batches.extents, product_.batches.left_strides);
    std::vector<Expr> starts;
    for (int64_t row = 0; row < tile.rows; ++row) {
      const Expr start =
          flat_offset(tile.first_row + row, product_.rows.extents, product_.rows.left_strides);
      starts.push_back(builder_.let("row_start", batch_start + start));
    }
    return starts;
  }

  // The first tile to use a panel would wait on main memory for all of it. So the tiles of a block
  // each fetch their part of the next panel while they compute.
  void fetch_ahead(const Tile& tile, const Expr& step) {
    const int64_t depth = product_.depth.size();
    const Expr part =
        (tile.place_in_block * depth + step) * divide_up(tiling_.width, tiling_.block);
    builder_.prefetch(packed_, tile.panel_start + depth * tiling_.width + part);
  }

  void accumulate(const Tile& tile, const std::vector<Expr>& sums) {
    const std::vector<Expr> starts = row_starts(tile);
    const int64_t vectors = divide_up(tile.columns, tiling_.lanes);
    const int64_t unroll = writer_.schedule().unroll;
    const View steps{.shape = product_.depth.extents, .strides = product_.depth.left_strides};
    int64_t steps_written = 0;
    for_each_step(builder_, steps, unroll, [&](const Expr& offset, const Expr& step) {
      if (writer_.schedule().prefetch && steps_written++ % unroll == 0) fetch_ahead(tile, step);
      std::vector<Expr> weights;
      for (int64_t vector = 0; vector < vectors; ++vector) {
        const Expr index = tile.panel_start + step * tiling_.width + vector * tiling_.lanes;
        weights.push_back(builder_.let("right", load(packed_, index, tiling_.lanes)));
      }
      auto sum = sums.begin();
      for (const Expr& start : starts) {
        const Expr value = builder_.let("left", load(left_, start + offset, tiling_.lanes, 0));
        for (const Expr& weight : weights) {
          builder_.assign(*sum, multiply_add(value, weight, *sum));
          ++sum;
        }
      }
    });
  }

  const KernelWriter& writer_;
  StageBuilder& builder_;
  const Product& product_;
  const Tiling& tiling_;
  loop::Buffer left_;
  loop::Buffer packed_;
};

}  // namespace

void Dimensions::add(int64_t extent, int64_t left_stride, int64_t right_stride) {
  extents.push_back(extent);
  left_strides.push_back(left_stride);
  right_strides.push_back(right_stride);
}

// A task is one block of rows against one panel, and neighbouring tasks share the block.
void add_product(KernelWriter& writer, const std::string& name, const Product& product) {
  const Tiling tiling = tiling_of(writer, product);
  const View packed = pack_right(writer, product, tiling);
  const View& output = writer.site().output();
  const int64_t tasks_per_batch = tiling.blocks * tiling.panels;

  writer.add_stage(name, output, output.size() * product.depth.size(), [&](StageBuilder& builder) {
    TileWriter tiles(writer, builder, product, tiling, packed);
    builder.parallel_loop(product.batches.size() * tasks_per_batch, [&](const Expr& task) {
      const Shape task_grid = {product.batches.size(), tiling.blocks, tiling.panels};
      const Expr batch = builder.let("batch", flat_offset(task, task_grid, {1, 0, 0}));
      const Expr first = builder.let("first", flat_offset(task, task_grid, {0, tiling.block, 0}));
      const Expr panel = builder.let("panel", flat_offset(task, task_grid, {0, 0, 1}));
      const Expr column = builder.let("column", panel * tiling.width);
      const Expr panel_start =
          builder.let("panel_start", (batch * tiling.panels + panel) * packed.strides[0]);
      const Expr count =
          tiling.tiles % tiling.block == 0 ? tiling.block : min(tiling.tiles - first, tiling.block);
      for_panel_columns(builder, product, tiling, panel, [&](int64_t columns) {
        builder.loop("place", 0, count, [&](const Expr& place) {
          const Expr tile = builder.let("tile", first + place);
          builder.split_at(tile, tiling.tall_tiles, tiling.tiles, [&](bool tall) {
            const int64_t rows = tall ? tiling.rows : tiling.rows - 1;
            const Expr row = builder.let("row", tile * rows + (tall ? 0 : tiling.tall_tiles));
            tiles.write({batch, row, column, panel_start, place, rows, columns});
          });
        });
      });
    });
  });
}

}  // namespace perfdiff::compiler
