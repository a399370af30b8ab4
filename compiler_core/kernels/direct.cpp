// Convolution as a product of pixels by filters, read in place: no patch matrix is built.

#include "compiler_core/kernels/convolution.h"
#include "compiler_core/kernels/pad.h"
#include "compiler_core/kernels/product.h"
#include "compiler_core/kernels/window.h"

namespace perfdiff::compiler {
namespace {

// The input, channels-last and with its padding in place, so that no tile needs a bounds check.
// Each element is copied once, and then used once for every tap of every filter.
View staged_input(KernelWriter& writer, const std::vector<WindowAxis>& window) {
  const View& input = writer.site().input(0);
  Shape shape = input.shape;
  Shape before(shape.size());
  for (const WindowAxis& axis : window) {
    shape[axis.axis] += axis.pad_before + axis.pad_after;
    before[axis.axis] = axis.pad_before;
  }
  if (shape == input.shape && (input.shape[1] == 1 || input.strides[1] == 1)) return input;
  View staged = writer.room_for(input, shape, channels_last_order(input.rank()));
  add_zero_padding(writer, input, staged, before);
  return staged;
}

void write_direct(KernelWriter& writer) {
  const OpSite& site = writer.site();
  const std::vector<WindowAxis> window = window_of(site);
  const View input = staged_input(writer, window);
  const View& weights = site.input(1);
  const Shape& shape = site.output().shape;
  const int64_t groups = site.node().integer("group");
  const int64_t channels = weights.shape[1];
  const int64_t filters = shape[1] / groups;

  Product product{.left = input,
                  .right = weights,
                  .bias = bias_of(site),
                  .columns = filters,
                  .column_stride = weights.strides[0]};
  product.batches.add(groups, channels * input.strides[1], filters * weights.strides[0]);
  product.rows.add(shape[0], input.strides[0], 0);
  Axes pixel_axes = {0};
  for (const WindowAxis& axis : window) {
    const int64_t step = input.strides[axis.axis];
    product.rows.add(axis.output_size, axis.stride * step, 0);
    product.depth.add(axis.taps, axis.dilation * step, weights.strides[axis.axis]);
    pixel_axes.push_back(axis.axis);
  }
  product.depth.add(channels, input.strides[1], weights.strides[1]);
  product.output_point = [&](const Expr& group, const Expr& pixel, const Expr& filter,
                             int64_t lanes) {
    return Point{shape, {{pixel_axes, pixel}}}.with_lanes({1}, group * filters + filter, lanes);
  };
  add_product(writer, "conv", product);
}

Schedule direct_heuristic(const OpSite& site) {
  const View& output = site.output();
  const int64_t channels = site.input(1).shape[1];
  ProductSize size{.rows = output.size() / output.shape[1],
                   .depth = channels,
                   .columns = output.shape[1] / site.node().integer("group"),
                   .fresh_inputs_per_row = channels};
  for (const WindowAxis& axis : window_of(site)) {
    size.depth *= axis.taps;
    size.fresh_inputs_per_row *= std::min(axis.taps, axis.stride);
  }
  return product_heuristic(size, site.target);
}

}  // namespace

const Implementation direct_convolution = {.name = "direct",
                                           .priority = 10,
                                           .handles = is_convolution,
                                           .heuristic = direct_heuristic,
                                           .write = write_direct};

}  // namespace perfdiff::compiler
