#include "compiler_core/kernels/panels.h"

namespace perfdiff::compiler {
namespace {

// A loop this short is written out in full.
constexpr int64_t longest_unrolled_run = 9;

void pack_panel(StageBuilder& builder, const Product& product, const View& packed,
                const Expr& source_start, const Expr& panel_start, int64_t columns) {
  const loop::Buffer source = builder.bind("input", product.right);
  const loop::Buffer destination = builder.bind("packed", packed);
  const int64_t width = packed.shape.back();
  const Expr zero = loop::literal(packed.dtype, 0);
  const bool cancels = product.arithmetic.left_zero != 0;
  const Expr total = builder.variable("total", broadcast(zero, width));

  const View steps{.shape = product.depth.extents, .strides = product.depth.right_strides};
  for_each_step(builder, steps, 1, [&](const Expr& offset, const Expr& step) {
    const Expr words = builder.let(
        "words", resize_lanes(load(source, source_start + offset, columns, product.column_stride),
                              width, zero));
    builder.store(destination, panel_start + step * width, words);
    constexpr int64_t four_ones = 0x01010101;
    if (cancels) builder.assign(total, product.arithmetic.accumulate(total, four_ones, words));
  });
  if (cancels) {
    builder.store(destination, panel_start + product.depth.size() * width,
                  total * -product.arithmetic.left_zero);
  }
}

}  // namespace

View room_for_panels(KernelWriter& writer, const Product& product) {
  const Shape shape = {product.batches.size() * divide_up(product.columns, writer.width()),
                       product.depth.size() + (product.arithmetic.left_zero != 0 ? 1 : 0),
                       writer.width()};
  return writer.room_for(product.right, product.right.dtype, shape, {0, 1, 2});
}

View pack_panels(KernelWriter& writer, const Product& product) {
  View packed = room_for_panels(writer, product);
  const int64_t width = writer.width();
  const int64_t panels = divide_up(product.columns, width);
  writer.add_stage("pack", packed, 2 * packed.size(), [&](StageBuilder& builder) {
    builder.parallel_loop(packed.shape[0], [&](const Expr& task) {
      const Expr panel = builder.let("panel", task % panels);
      const Expr batch_start =
          flat_offset(task / panels, product.batches.extents, product.batches.right_strides);
      const Expr start =
          builder.let("start", batch_start + panel * (width * product.column_stride));
      for_panel_columns(builder, product.columns, width, panel, [&](int64_t columns) {
        pack_panel(builder, product, packed, start, task * packed.strides[0], columns);
      });
    });
  });
  return packed;
}

void for_panel_columns(StageBuilder& builder, int64_t columns, int64_t width, const Expr& panel,
                       const std::function<void(int64_t)>& body) {
  builder.split_at(panel, columns / width, divide_up(columns, width),
                   [&](bool full) { body(full ? width : columns % width); });
}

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

}  // namespace perfdiff::compiler
