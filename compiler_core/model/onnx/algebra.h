#pragma once

#include "compiler_core/model/onnx/builder.h"
#include "compiler_core/model/onnx/shapes.h"

// The canonical ops that ONNX's are written in. Each checks its operands, infers its result's
// shape, and adds no node where it would change nothing.
namespace perfdiff::model::importer {

void check_float(Operand x);
void check_same_type(const Operands& operands);
void check_rank_at_least(Operand x, int64_t rank);
void check_has_shape(Operand x, const Shape& shape, std::string_view role);
void check_broadcasts_to(Operand x, const Shape& shape);

Operand integer_vector(Builder& builder, const Integers& values);
Operand scalar_like(Operand x, double value);
Operand as_scalar(Operand x);  // from any shape of one element

enum class Half { lower, upper };

// A boolean matrix that is true on one side of a diagonal, and on it. The main diagonal is 0.
Operand triangle_mask(Builder& builder, const Shape& shape, int64_t diagonal, Half half);

Operand elementwise(Op op, const Operands& operands, Attributes attributes = {});
Operand cast(Operand x, DType dtype);

Operand operator+(Operand x, Operand y);
Operand operator-(Operand x, Operand y);
Operand operator*(Operand x, Operand y);
Operand operator/(Operand x, Operand y);
Operand operator+(Operand x, double y);
Operand operator*(Operand x, double y);

Operand reshape(Operand x, const Shape& shape);
Operand transpose(Operand x, const Integers& permutation);
Operand expand(Operand x, const Shape& shape);  // broadcasts both ways, as ONNX's Expand does
Operand slice(Operand x, const Integers& starts, const Integers& steps, const Shape& shape);
Operand slice_axis(Operand x, int64_t axis, int64_t start, int64_t count);
Operand concat(Operands parts, int64_t axis);
Operand gather(Operand data, Operand indexes, int64_t axis);

Operand matmul(Operand left, Operand right);  // both of rank 2 or more
Operand reduce(Op op, Operand x, Integers axes);

// A softmax or a layer norm.
Operand along_axis(Op op, Operand x, int64_t axis, Attributes attributes = {});

}  // namespace perfdiff::model::importer
