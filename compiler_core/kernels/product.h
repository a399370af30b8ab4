#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler_core/kernels/writer.h"

// The register-tiled matrix product behind both gemm and direct convolution.
namespace perfdiff::compiler {

// Loops, the first slowest, with the step that each takes in the two operands.
struct Dimensions {
  Shape extents;
  Shape left_strides;
  Shape right_strides;

  void add(int64_t extent, int64_t left_stride, int64_t right_stride);
  int64_t size() const { return model::element_count(extents); }
};

// result[batch, row, column] = bias + sum over depth of left[batch, row, depth] *
// right[batch, depth, column]. The left is read where it lies, a scalar at a time. The right is
// first packed into panels as wide as a tile.
struct Product {
  View left;
  View right;
  std::optional<View> bias;  // with the output's shape
  Dimensions batches;
  Dimensions rows;
  Dimensions depth;
  int64_t columns = 0;
  int64_t column_stride = 0;  // in the right operand
  std::function<Point(const Expr& batch, const Expr& row, const Expr& column, int64_t lanes)>
      output_point;
};

void add_product(KernelWriter& writer, const std::string& name, const Product& product);

struct ProductSize {
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  int64_t fresh_inputs_per_row = 0;  // less than the depth where windows overlap
};

Schedule product_heuristic(const ProductSize& size, const Target& target);

}  // namespace perfdiff::compiler
