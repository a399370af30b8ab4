#pragma once

#include "compiler_core/kernels/writer.h"

namespace perfdiff::compiler {

// Writes `input` into the larger `output`, `before[axis]` places in, with zeros around it.
void add_zero_padding(KernelWriter& writer, const View& input, const View& output,
                      const Shape& before);

}  // namespace perfdiff::compiler
