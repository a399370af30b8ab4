#include "compiler_core/kernels/writer.h"

namespace perfdiff::compiler {
namespace {

using model::Op;

void write_copy(KernelWriter& writer) {
  const OpSite& site = writer.site();
  if (site.node().op == Op::reshape) return writer.add_copy("copy", site.input(0), site.output());

  const auto axis = static_cast<int>(site.node().integer("axis"));
  int64_t start = 0;
  for (size_t i = 0; i < site.node().inputs.size(); ++i) {
    const View& part = site.input(i);
    writer.add_copy("concat", part, sliced(site.output(), axis, start, part.shape[axis]));
    start += part.shape[axis];
  }
}

}  // namespace

const Implementation copying = {.name = "copy",
                                .handles = is_one_of<Op::reshape, Op::concat>,
                                .heuristic = fixed_width<2>,
                                .write = write_copy};

}  // namespace perfdiff::compiler
