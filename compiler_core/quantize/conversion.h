#pragma once

#include <optional>

#include "compiler_core/quantize/rewriter.h"

namespace perfdiff::compiler {

// The parameters of a quantize or a dequantize of 8 bits: real = (integer - zero_point) * scale.
struct Conversion {
  model::Tensor scales;  // positive, and broadcast over the data
  int64_t zero_point = 0;
  model::DType dtype = model::DType::u8;

  bool is_per_tensor() const { return scales.size() == 1; }
  float scale() const { return scales.elements<float>()[0]; }
  model::Tensor zero_point_tensor() const;
  bool operator==(const Conversion& other) const;
};

// None if `node` is null, if its parameters are not constant, or if its zero points differ.
std::optional<Conversion> conversion_of(const Rewriter& rewriter, const model::Node* node);

// A quantize or a dequantize of `input`, which has no output yet.
model::Node conversion_node(Rewriter& rewriter, model::Op op, model::ValueId input,
                            const Conversion& conversion, const model::Source& source);

// The source for a conversion of `value` that the model does not have. The back end fuses it into
// the producer, so it takes the producer's: a reader's would tie two layers together.
model::Source source_for_conversion(const Rewriter& rewriter, model::ValueId value,
                                    const model::Node& reader);

// Whether each element of the output is zero or one of the first input's. Such an op gives the same
// result on either side of a conversion with one scale.
bool only_selects(const Rewriter& rewriter, const model::Node& node);

constexpr bool is_product(model::Op op) { return op == model::Op::conv || op == model::Op::matmul; }

}  // namespace perfdiff::compiler
