#pragma once

#include <functional>

#include "compiler_core/kernels/product.h"

// A product's right operand, cut into panels as wide as a tile: [batch * panel, depth, width], with
// zeros past the last column. Where the left's zero is not 0, each panel has one more row, with the
// sums' first values, which cancel it.
namespace perfdiff::compiler {

View room_for_panels(KernelWriter& writer, const Product& product);
View pack_panels(KernelWriter& writer, const Product& product);

// Calls `body` with the number of columns in `panel`: all panels but the last are full.
void for_panel_columns(StageBuilder& builder, int64_t columns, int64_t width, const Expr& panel,
                       const std::function<void(int64_t)>& body);

// Nested loops over the depth. `body` gets the offset in `depth` and the row of the panel.
void for_each_step(StageBuilder& builder, const View& depth, int64_t unroll,
                   const std::function<void(const Expr& offset, const Expr& step)>& body);

}  // namespace perfdiff::compiler
