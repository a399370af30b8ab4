#include "compiler_core/quantize/conversion.h"

#include <cmath>

#include "compiler_core/model/elements.h"

namespace perfdiff::compiler {

using model::Node;
using model::Op;
using model::Tensor;
using model::ValueId;

Tensor Conversion::zero_point_tensor() const {
  return Tensor::of<int64_t>(dtype, {}, {zero_point});
}

bool Conversion::operator==(const Conversion& other) const {
  return dtype == other.dtype && zero_point == other.zero_point &&
         scales.shape() == other.scales.shape() &&
         std::ranges::equal(scales.elements<float>(), other.scales.elements<float>());
}

std::optional<Conversion> conversion_of(const Rewriter& rewriter, const Node* node) {
  if (node == nullptr) return std::nullopt;
  const std::optional<Tensor>& scales = rewriter.value(node->inputs[1]).constant;
  const std::optional<Tensor>& zero_points = rewriter.value(node->inputs[2]).constant;
  if (!scales || !zero_points || !model::is_eight_bit(zero_points->dtype())) return std::nullopt;
  const auto is_usable = [](float scale) { return std::isnormal(scale) && scale > 0; };
  const auto is_as_first = [&](std::byte each) { return each == zero_points->bytes()[0]; };
  if (!std::ranges::all_of(scales->elements<float>(), is_usable) ||
      !std::ranges::all_of(zero_points->bytes(), is_as_first)) {
    return std::nullopt;
  }
  return Conversion{scales->size() == 1 ? scales->reshaped({}) : *scales,
                    model::Elements(*zero_points).integer(0), zero_points->dtype()};
}

Node conversion_node(Rewriter& rewriter, Op op, ValueId input, const Conversion& conversion,
                     const model::Source& source) {
  const std::string name = rewriter.value(input).name;
  return {.op = op,
          .inputs = {input, rewriter.add_constant(name + ".scale", conversion.scales),
                     rewriter.add_constant(name + ".zero_point", conversion.zero_point_tensor())},
          .sources = {source}};
}

model::Source source_for_conversion(const Rewriter& rewriter, ValueId value, const Node& reader) {
  const Node* producer = rewriter.producer(value);
  return (producer != nullptr ? *producer : reader).sources.front();
}

bool only_selects(const Rewriter& rewriter, const Node& node) {
  if (node.op != Op::pad) return model::is_view(node.op) || node.op == Op::max_pool;
  const std::optional<Tensor>& filler = rewriter.value(node.inputs[1]).constant;
  return node.text("mode") != "constant" || (filler && model::Elements(*filler).real(0) == 0);
}

}  // namespace perfdiff::compiler
