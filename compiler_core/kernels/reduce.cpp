#include <cstdlib>

#include "compiler_core/kernels/fold.h"
#include "compiler_core/kernels/writer.h"

namespace perfdiff::compiler {
namespace {

using model::Op;

const Fold& fold_of(Op op) {
  switch (op) {
    case Op::reduce_max: return max_fold;
    case Op::reduce_min: return min_fold;
    case Op::reduce_prod: return product_fold;
    default: return sum_fold;
  }
}

// Vectors run along whichever is closer together in the input: kept axes or folded ones.
bool lanes_are_kept(const View& input, const FoldAxes& axes) {
  if (axes.kept.empty() || axes.folded.empty()) return !axes.kept.empty();
  return std::abs(input.strides[axes.kept.back().back()]) <
         std::abs(input.strides[axes.folded.back().back()]);
}

void write_reduction(KernelWriter& writer) {
  const OpSite& site = writer.site();
  const View& input = site.input(0);
  const std::vector<int64_t>& listed = site.node().integers("axes");
  const Axes folded(listed.begin(), listed.end());
  const FoldAxes axes = {split_axes(input, folded, writer.with_final_views({})).kept,
                         split_axes(input, folded, {}).folded};
  const auto count = static_cast<float>(model::element_count(pick(input.shape, folded)));
  const bool across_kept = lanes_are_kept(input, axes);

  writer.add_stage("reduce", site.output(), input.size(), [&](StageBuilder& builder) {
    const auto reduce = [&](const Point& point) {
      const Expr total = fold_over(
          builder, fold_of(site.node().op), point, axes.folded, across_kept ? 1 : writer.width(),
          [&](const Point& at) { return builder.read("input", input, at); });
      writer.finish(builder, point, site.node().op == Op::reduce_mean ? total / count : total);
    };
    parallel_sweep(builder, input.shape, axes.kept, across_kept ? writer.width() : 1, reduce);
  });
}

}  // namespace

// Four running totals hide the latency of an addition.
const Implementation reduction = {
    .name = "reduce",
    .handles = [](const OpSite& site) { return model::is_reduction(site.node().op); },
    .heuristic = fixed_width<4>,
    .write = write_reduction};

}  // namespace perfdiff::compiler
