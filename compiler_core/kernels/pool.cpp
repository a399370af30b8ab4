#include "compiler_core/kernels/fold.h"
#include "compiler_core/kernels/window.h"
#include "compiler_core/kernels/writer.h"

namespace perfdiff::compiler {
namespace {

using model::Op;

Expr averaged_count(const std::vector<WindowAxis>& window, const Point& point, bool with_padding) {
  Expr count = 1;
  for (const WindowAxis& axis : window) {
    const TapRange taps =
        taps_within(axis, point.index(axis.axis), with_padding ? -axis.pad_before : 0,
                    axis.input_size + (with_padding ? axis.pad_after : 0));
    count = count * (taps.end - taps.first);
  }
  return cast(DType::f32, count);
}

void write_pool(KernelWriter& writer) {
  const OpSite& site = writer.site();
  const View& input = site.input(0);
  const std::vector<WindowAxis> window = window_of(site);
  const bool is_max = site.node().op == Op::max_pool;
  const Fold& fold = is_max ? max_fold : sum_fold;
  const DType dtype = site.program.values[site.node().output].dtype;
  const Expr identity = dtype == DType::f32
                            ? fold.identity
                            : loop::integer_literal(dtype, dtype == DType::i8 ? -128 : 0);

  const Map map{"pool", site.output(), {input}, axes_between(2, input.rank()), tap_count(window)};
  writer.add_final_map(map, [&](StageBuilder& builder, const Point& point) {
    Expr total = builder.variable("total", loop::broadcast(identity, point.lanes));
    for_each_tap(builder, window, point, [&](const Point& source, const Expr& /*tap*/) {
      builder.assign(total, binary(fold.combine, total, builder.read("input", input, source)));
    });
    if (is_max) return total;
    const bool with_padding = site.node().integer("count_include_pad") != 0;
    return total * (1.0F / averaged_count(window, point, with_padding));
  });
}

}  // namespace

const Implementation pooling = {.name = "pool",
                                .handles = is_one_of<Op::max_pool, Op::average_pool>,
                                .heuristic = fixed_width<4>,
                                .write = write_pool};

}  // namespace perfdiff::compiler
