#include "compiler_core/kernels/product.h"

namespace perfdiff::compiler {
namespace {

View with_leading_axes_of(const View& operand, Shape output_shape) {
  std::copy(operand.shape.end() - 2, operand.shape.end(), output_shape.end() - 2);
  return broadcast_to(operand, output_shape);
}

Product product_of(const OpSite& site) {
  const Shape shape = site.output().shape;
  const int row_axis = site.output().rank() - 2;
  const int column_axis = row_axis + 1;
  Product product{.left = with_leading_axes_of(site.input(0), shape),
                  .right = with_leading_axes_of(site.input(1), shape)};
  const Shape& left = product.left.strides;
  const Shape& right = product.right.strides;

  // Along an axis where the right operand repeats, as weights do over a batch, there are only more
  // rows to the one product.
  Axes batch_axes;
  Axes row_axes;
  for (int axis = 0; axis <= row_axis; ++axis) {
    const bool more_rows = axis == row_axis || right[axis] == 0;
    (more_rows ? row_axes : batch_axes).push_back(axis);
    (more_rows ? product.rows : product.batches).add(shape[axis], left[axis], right[axis]);
  }
  product.depth.add(product.left.shape[column_axis], left[column_axis], right[row_axis]);
  product.columns = shape[column_axis];
  product.column_stride = right[column_axis];
  product.output_point = [=](const Expr& batch, const Expr& row, const Expr& column,
                             int64_t lanes) {
    return Point{shape, {{batch_axes, batch}, {row_axes, row}}}.with_lanes({column_axis}, column,
                                                                           lanes);
  };
  return product;
}

Schedule gemm_heuristic(const OpSite& site) {
  const Product product = product_of(site);
  const int64_t depth = product.depth.size();
  return product_heuristic({product.rows.size(), depth, product.columns, depth}, site.target);
}

}  // namespace

const Implementation gemm = {
    .name = "gemm",
    .handles = is_one_of<model::Op::matmul>,
    .heuristic = gemm_heuristic,
    .write = [](KernelWriter& writer) { add_product(writer, "gemm", product_of(writer.site())); }};

}  // namespace perfdiff::compiler
