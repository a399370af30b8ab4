#pragma once

#include <cstdint>

#include "compiler_core/model/tensor.h"

namespace perfdiff::model {

// Input data that is the same on every host. Floats have mean 0 and variance 1. Integers and
// booleans are 0 or 1, which is valid as a token, an index or a mask.
Tensor seeded_tensor(DType dtype, const Shape& shape, uint64_t seed);

}  // namespace perfdiff::model
