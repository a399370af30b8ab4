#include "compiler_core/runtime/plan.h"

#include <algorithm>
#include <stdexcept>

#include "compiler_core/runtime/plan_parts.h"

namespace perfdiff::compiler {

void run_call(const KernelCall& call, ThreadPool& pool) {
  const auto work = [&](int64_t first, int64_t end) {
    call.entry(call.buffers.data(), first, end);
  };
  call.worth_sharing ? pool.run(call.tasks, work) : work(0, call.tasks);
}

Plan::Plan(std::unique_ptr<PlanParts> parts) : parts_(std::move(parts)) {}
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

const std::vector<OpRecord>& Plan::ops() const { return parts_->ops; }
const std::vector<OperandRecord>& Plan::inputs() const { return parts_->inputs; }
const std::vector<OperandRecord>& Plan::outputs() const { return parts_->outputs; }

void Plan::set_input(size_t index, const model::Tensor& tensor) {
  const OperandRecord& input = parts_->inputs.at(index);
  if (tensor.dtype() != input.dtype || tensor.shape() != input.shape) {
    throw std::logic_error("the tensor does not fit input " + input.name);
  }
  std::ranges::copy(tensor.bytes(), parts_->input_addresses[index]);
}

void Plan::run(OpObserver* observer) {
  for (size_t op = 0; op < parts_->calls.size(); ++op) {
    if (observer != nullptr) observer->op_started(op);
    for (const KernelCall& call : parts_->calls[op]) run_call(call, parts_->pool);
    if (observer != nullptr) observer->op_finished(op);
  }
}

model::Tensor Plan::output(size_t index) const {
  const OperandRecord& output = parts_->outputs.at(index);
  model::Tensor tensor(output.dtype, output.shape);
  std::copy_n(parts_->output_addresses[index], tensor.bytes().size(), tensor.bytes().begin());
  return tensor;
}

void Plan::on_each_thread(const std::function<void(int)>& function) {
  parts_->pool.on_each_thread(function);
}

void Plan::rest() { parts_->pool.rest(); }

}  // namespace perfdiff::compiler
