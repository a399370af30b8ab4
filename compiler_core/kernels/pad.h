#pragma once

#include "compiler_core/kernels/writer.h"

namespace perfdiff::compiler {

// Writes `input` into `output`, which may be larger and of another integer type, `before[axis]`
// places in. `shift` is added to each element, and `filler` goes around them.
void add_padding(KernelWriter& writer, const View& input, const View& output, const Shape& before,
                 int64_t shift = 0, int64_t filler = 0);

}  // namespace perfdiff::compiler
