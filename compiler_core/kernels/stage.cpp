#include "compiler_core/kernels/stage.h"

#include <algorithm>

#include "compiler_core/kernels/scalar_ops.h"

namespace perfdiff::compiler {
namespace {

int64_t lane_stride(const View& view, const Point& point) {
  return point.lanes == 1 ? 1 : view.strides[point.lane_axis];
}

}  // namespace

loop::Buffer StageBuilder::bind(const std::string& name, const View& view) {
  const Argument argument{view.storage, view.offset * model::size_of(view.dtype)};
  const auto index = std::ranges::find(arguments_, argument) - arguments_.begin();
  if (index == std::ssize(arguments_)) {
    arguments_.push_back(argument);
    buffers_.push_back(buffer(name, view.dtype));
  }
  return buffers_[index];
}

Expr StageBuilder::read(const std::string& name, const View& view, const Point& point,
                        const Expr& shift) {
  Expr stored = loop::load(bind(name, view), offset_of(point, view.strides) + shift, point.lanes,
                           lane_stride(view, point));
  if (!view.dequantization) return stored;
  return dequantized(stored, view.dequantization->scale, view.dequantization->zero_point);
}

void StageBuilder::write(const std::string& name, const View& view, const Point& point,
                         const Expr& value) {
  store(bind(name, view), offset_of(point, view.strides), loop::broadcast(value, point.lanes),
        lane_stride(view, point));
}

Stage StageBuilder::finish(int64_t work) && {
  return {std::move(*this).Builder::finish(), std::move(arguments_), work};
}

}  // namespace perfdiff::compiler
