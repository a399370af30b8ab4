#include "compiler_core/kernels/scalar_ops.h"
#include "compiler_core/kernels/writer.h"

namespace perfdiff::compiler {
namespace {

void write_elementwise(KernelWriter& writer) {
  const OpSite& site = writer.site();
  const model::Node& node = site.node();
  Map map{"elementwise", site.output()};
  for (const model::ValueId input : node.inputs) {
    map.inputs.push_back(broadcast_to(site.program.views[input], map.output.shape));
  }
  writer.add_final_map(map, [&](StageBuilder& builder, const Point& point) {
    std::vector<Expr> operands;
    operands.reserve(node.inputs.size());
    for (const model::ValueId input : node.inputs) {
      operands.push_back(writer.read_operand(builder, input, point));
    }
    return scalar_op(builder, node, operands, site.program.values[node.output].dtype);
  });
}

}  // namespace

const Implementation elementwise = {
    .name = "elementwise",
    .handles = [](const OpSite& site) { return model::is_elementwise(site.node().op); },
    .heuristic = fixed_width<2>,
    .write = write_elementwise};

}  // namespace perfdiff::compiler
