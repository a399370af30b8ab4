#include "compiler_core/kernels/fold.h"

#include <algorithm>

namespace perfdiff::compiler {

Expr fold_over(loop::Builder& builder, const Fold& fold, const Point& start,
               const std::vector<Axes>& runs, int64_t width, const Term& term) {
  const bool across_lanes = start.lanes == 1 && !runs.empty();
  const int64_t lanes =
      across_lanes
          ? std::clamp<int64_t>(model::element_count(pick(start.shape, runs.back())), 1, width)
          : start.lanes;
  const Expr total = builder.variable("total", loop::broadcast(fold.identity, lanes));
  sweep(builder, start, runs, across_lanes ? lanes : 1, [&](const Point& point) {
    const Expr value = resize_lanes(term(point), lanes, fold.identity);
    builder.assign(total, binary(fold.combine, total, value));
  });
  return across_lanes ? builder.let("total", unary(fold.across_lanes, total)) : total;
}

FoldAxes split_axes(const View& input, const Axes& folded, std::vector<View> others) {
  others.push_back(input);
  Axes staying;
  Axes going;
  for (const int axis : memory_order(input)) {
    (std::ranges::count(folded, axis) == 0 ? staying : going).push_back(axis);
  }
  return {merge_axes(input.shape, staying, others), merge_axes(input.shape, going, others)};
}

}  // namespace perfdiff::compiler
