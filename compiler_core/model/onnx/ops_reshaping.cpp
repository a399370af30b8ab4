#include "compiler_core/model/elements.h"
#include "compiler_core/model/onnx/op_table.h"

namespace perfdiff::model::importer {
namespace {

Operands identity(const Call& call) { return {call.input(0)}; }

Operands dropout(const Call& call) {
  if (call.has_input(2)) {
    const Tensor training = call.constant(2, "training_mode");
    if (training.size() > 0 && Elements(training).integer(0) != 0) unsupported("training mode");
  }
  return {call.input(0)};
}

Operands reshape_to(const Call& call) {
  const Operand x = call.input(0);
  Shape shape = call.integers(1, "shape");
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 0 && !call.flag("allowzero")) shape[axis] = x.size(axis);
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    const Shape others = without_axes(shape, {open - shape.begin()});
    check_shape(others);
    const int64_t count = element_count(others);
    if (count == 0 || x.size() % count != 0) {
      malformed("shape {} cannot be reshaped to {}", shape_text(x.shape()), shape_text(shape));
    }
    *open = x.size() / count;
  }
  return {reshape(x, shape)};
}

Operands flatten(const Call& call) {
  const Operand x = call.input(0);
  const int64_t axis = call.integer("axis", 1) == x.rank() ? x.rank() : call.axis(1);
  return {reshape(x, as_matrix(x.shape(), axis))};
}

Operands squeeze(const Call& call) {
  const Operand x = call.input(0);
  const Integers axes = checked_axes(call.optional_list(1, "axes").value_or(Integers()), x.rank());
  for (const int64_t axis : axes) {
    if (x.size(axis) != 1) malformed("axis {} of shape {} is not 1", axis, shape_text(x.shape()));
  }
  Shape shape = without_axes(x.shape(), axes);
  if (axes.empty()) std::erase(shape, 1);
  return {reshape(x, shape)};
}

Operands unsqueeze(const Call& call) {
  const Operand x = call.input(0);
  Integers axes = call.list(1, "axes");
  axes = checked_axes(axes, x.rank() + std::ssize(axes));
  std::ranges::sort(axes);
  Shape shape = x.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return {reshape(x, shape)};
}

Operands permute(const Call& call) {
  Integers reversed = counting_to(call.input(0).rank());
  std::ranges::reverse(reversed);
  return {transpose(call.input(0), call.has("perm") ? call.attribute<Integers>("perm") : reversed)};
}

Operands expand_to(const Call& call) { return {expand(call.input(0), call.integers(1, "shape"))}; }

// Each repeated axis gets a new one in front of it, which is broadcast and then merged into it.
Operands tile(const Call& call) {
  const Operand x = call.input(0);
  const Integers repeats = call.integers(1, "repeats");
  check_length(repeats.size(), x.rank(), "repeats");
  Shape spread;
  Shape repeated;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] != 1) {
      spread.push_back(1);
      repeated.push_back(repeats[axis]);
    }
    spread.push_back(x.size(axis));
    repeated.push_back(x.size(axis));
  }
  const Operand expanded = expand(reshape(x, spread), repeated);
  Shape shape = x.shape();
  for (int64_t axis = 0; axis < x.rank(); ++axis) shape[axis] *= repeats[axis];
  return {reshape(expanded, shape)};
}

struct BlockedImage {
  int64_t batch, channels, height, width, block;
};

BlockedImage blocked_image(const Call& call) {
  const Operand x = call.input(0);
  if (x.rank() != 4) malformed("it needs a tensor of rank 4, not {}", shape_text(x.shape()));
  const auto block = call.attribute<int64_t>("blocksize");
  if (block < 1 || block > most_elements / block) malformed("its blocksize is {}", block);
  return {x.size(0), x.size(1), x.size(2), x.size(3), block};
}

Operands depth_to_space(const Call& call) {
  const auto [batch, channels, height, width, block] = blocked_image(call);
  const int64_t depth = channels / (block * block);
  const Operand x = call.input(0);
  const Operand moved =
      call.choice("mode", {"DCR", "CRD"}) == "DCR"
          ? transpose(reshape(x, {batch, block, block, depth, height, width}), {0, 3, 4, 1, 5, 2})
          : transpose(reshape(x, {batch, depth, block, block, height, width}), {0, 1, 4, 2, 5, 3});
  return {reshape(moved, {batch, depth, height * block, width * block})};
}

Operands space_to_depth(const Call& call) {
  const auto [batch, channels, height, width, block] = blocked_image(call);
  const int64_t rows = height / block;
  const int64_t columns = width / block;
  const Operand blocks = reshape(call.input(0), {batch, channels, rows, block, columns, block});
  const Operand moved = call.choice("mode", {"DCR", "CRD"}) == "DCR"
                            ? transpose(blocks, {0, 3, 5, 1, 2, 4})
                            : transpose(blocks, {0, 1, 3, 5, 2, 4});
  return {reshape(moved, {batch, channels * block * block, rows, columns})};
}

}  // namespace

OpTable reshaping_ops() {
  return {
      {"DepthToSpace", depth_to_space, 1, "blocksize mode"},
      {"Dropout", dropout, 3, "ratio seed"},
      {"Expand", expand_to, 2},
      {"Flatten", flatten, 1, "axis"},
      {"Identity", identity},
      {"Reshape", reshape_to, 2, "allowzero"},
      {"SpaceToDepth", space_to_depth, 1, "blocksize mode"},
      {"Squeeze", squeeze, 2, "axes"},
      {"Tile", tile, 2},
      {"Transpose", permute, 1, "perm"},
      {"Unsqueeze", unsqueeze, 2, "axes"},
  };
}

}  // namespace perfdiff::model::importer
