#include <cmath>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

using Scales = std::vector<float>;

Integers chosen_axes(const std::optional<Integers>& axes, Operand x) {
  return checked_axes(axes.value_or(counting_to(x.rank())), x.rank());
}

// Befores then afters, for every axis.
Integers pads_of(const Call& call) {
  const int64_t rank = call.input(0).rank();
  const Integers axes = chosen_axes(call.optional_list(3, "axes"), call.input(0));
  const Integers given = call.list(1, "pads");
  check_length(given.size(), 2 * std::ssize(axes), "pads");
  Integers pads(2 * rank, 0);
  for (size_t at = 0; at < given.size(); ++at) {
    if (given[at] < -most_elements || given[at] > most_elements)
      malformed("it has a pad of {}", given[at]);
    pads[axes[at % axes.size()] + (at < axes.size() ? 0 : rank)] = given[at];
  }
  return pads;
}

Operand without_negative_pads(Operand x, const Integers& pads) {
  Integers starts;
  Shape shape = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    starts.push_back(std::max<int64_t>(-pads[axis], 0));
    shape[axis] -= starts[axis] + std::max<int64_t>(-pads[x.rank() + axis], 0);
    if (shape[axis] < 0) unsupported("pads that remove more than all of axis {}", axis);
  }
  return slice(x, starts, Integers(x.rank(), 1), shape);
}

void check_pad_fits(const std::string& mode, int64_t pad, int64_t size) {
  if (pad == 0 || mode == "constant") return;
  if (size == 0 || (mode == "reflect" && pad >= size) || (mode == "wrap" && pad > size)) {
    unsupported("{} padding of {} on an axis of size {}", mode, pad, size);
  }
}

Operands pad(const Call& call) {
  const std::string mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  Integers pads = pads_of(call);
  const Operand x = without_negative_pads(call.input(0), pads);
  const bool has_value = call.has_input(2) && call.input(2).size() > 0;
  const Operand value =
      has_value ? as_scalar(call.input(2)) : scalar_like(x, call.real("value", 0));
  check_same_type({x, value});

  Shape shape = x.shape();
  for (int64_t at = 0; at < std::ssize(pads); ++at) {
    pads[at] = std::max<int64_t>(pads[at], 0);
    check_pad_fits(mode, pads[at], x.size(at % x.rank()));
    shape[at % x.rank()] += pads[at];
  }
  if (shape == x.shape()) return {x};
  if (x.size() == 0) return {expand(value, shape)};
  return {
      call.builder.emit(Op::pad, {x, value}, x.dtype(), shape, {{"pads", pads}, {"mode", mode}})};
}

struct Resizing {
  Shape shape;
  Scales scales;
};

Scales scales_input(const Call& call, size_t index) {
  const Tensor scales = converted(call.constant(index, "scales"), DType::f32);
  return {scales.elements<float>().begin(), scales.elements<float>().end()};
}

Resizing by_scales(Operand x, const Integers& axes, const Scales& scales) {
  check_length(scales.size(), std::ssize(axes), "scales");
  Resizing resizing{x.shape(), Scales(x.rank(), 1)};
  for (size_t at = 0; at < axes.size(); ++at) {
    if (!std::isfinite(scales[at]) || scales[at] <= 0)
      malformed("it has a scale of {}", scales[at]);
    if (scales[at] == 1) continue;
    int64_t& size = resizing.shape[axes[at]];
    size = element_cast<int64_t>(static_cast<float>(size) * scales[at]);
    resizing.scales[axes[at]] = scales[at];
  }
  return resizing;
}

Resizing by_sizes(const Call& call, const Integers& axes) {
  const Operand x = call.input(0);
  const Integers sizes = call.integers(3, "sizes");
  check_length(sizes.size(), std::ssize(axes), "sizes");
  Scales scales;
  for (size_t at = 0; at < axes.size(); ++at) {
    const int64_t size = x.size(axes[at]);
    if (size == 0 && sizes[at] != 0) malformed("it resizes an empty axis");
    scales.push_back(size == 0 ? 1 : static_cast<float>(sizes[at]) / static_cast<float>(size));
  }

  const std::string policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy != "stretch") {
    std::ranges::fill(scales,
                      policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
  }
  Resizing resizing{x.shape(), Scales(x.rank(), 1)};
  for (size_t at = 0; at < axes.size(); ++at) {
    int64_t& size = resizing.shape[axes[at]];
    size = policy == "stretch"
               ? sizes[at]
               : element_cast<int64_t>(std::round(static_cast<float>(size) * scales[at]));
    resizing.scales[axes[at]] = scales[at];
  }
  return resizing;
}

Operand resized(const Call& call, const Resizing& resizing, const std::string& coordinate_mode,
                const std::string& nearest_mode) {
  const Operand x = call.input(0);
  if (resizing.shape == x.shape() && resizing.scales == Scales(x.rank(), 1)) return x;
  return call.builder.emit(Op::resize, {x}, x.dtype(), resizing.shape,
                           {{"mode", call.choice("mode", {"nearest", "linear", "cubic"})},
                            {"coordinate_transformation_mode", coordinate_mode},
                            {"nearest_mode", nearest_mode},
                            {"cubic_coeff_a", call.real("cubic_coeff_a", -0.75F)},
                            {"exclude_outside", call.integer("exclude_outside", 0)},
                            {"antialias", call.integer("antialias", 0)},
                            {"scales", resizing.scales}});
}

Operands upsample(const Call& call) {
  const Operand x = call.input(0);
  const Scales scales =
      call.has("scales") ? call.attribute<Scales>("scales") : scales_input(call, 1);
  if (std::ranges::any_of(scales, [](float scale) { return scale < 1; })) {
    unsupported("scales below 1 before opset 11");
  }
  return {resized(call, by_scales(x, counting_to(x.rank()), scales), "asymmetric", "floor")};
}

Operands resize(const Call& call) {
  if (call.opset < 11) return upsample(call);
  const Operand x = call.input(0);
  const Integers axes = chosen_axes(
      call.has("axes") ? std::optional(call.attribute<Integers>("axes")) : std::nullopt, x);
  const std::string coordinate_mode = call.choice(
      "coordinate_transformation_mode", {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                                         "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
  const std::string nearest_mode =
      call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  const bool has_sizes = call.has_input(3) && call.input(3).size() > 0;
  const Resizing resizing =
      has_sizes ? by_sizes(call, axes) : by_scales(x, axes, scales_input(call, 2));
  return {resized(call, resizing, coordinate_mode, nearest_mode)};
}

}  // namespace

OpTable resizing_ops() {
  return {
      {"Pad", pad, 4, "mode pads value"},
      {"Resize", resize, 4,
       "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside "
       "extrapolation_value keep_aspect_ratio_policy mode nearest_mode"},
      {"Upsample", upsample, 2, "mode scales"},
  };
}

}  // namespace perfdiff::model::importer
