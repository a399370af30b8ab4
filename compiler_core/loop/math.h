#pragma once

#include "compiler_core/loop/builder.h"

// Float functions as straight-line arithmetic, so that they stay in vector registers. Each is
// within a relative error of 1e-6, and passes a NaN on.
namespace perfdiff::loop {

Expr exp(Builder& builder, const Expr& x);  // 0, never a subnormal, below -87
Expr sigmoid(Builder& builder, const Expr& x);
Expr tanh(Builder& builder, const Expr& x);
Expr erf(Builder& builder, const Expr& x);
Expr softplus(Builder& builder, const Expr& x);

}  // namespace perfdiff::loop
