#pragma once

#include "compiler_core/model/tensor.h"

namespace perfdiff::model {

// The same values in another element type. A float becomes an integer by rounding towards zero and
// saturating, with NaN as 0. An integer wraps into a narrower one. Anything but zero is true.
// A tensor that has the type already is shared, not copied.
Tensor converted(const Tensor& tensor, DType dtype);

}  // namespace perfdiff::model
