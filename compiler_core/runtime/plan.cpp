#include "compiler_core/runtime/plan.h"

#include <algorithm>
#include <stdexcept>

#include "compiler_core/runtime/plan_parts.h"
#include "compiler_core/runtime/system.h"

namespace perfdiff::compiler {

void run_call(const KernelCall& call, ThreadPool& pool) {
  const auto work = [&](int64_t first, int64_t end) {
    call.entry(call.buffers.data(), first, end);
  };
  call.worth_sharing ? pool.run(call.tasks, work) : work(0, call.tasks);
}

Plan::Plan(std::unique_ptr<PlanParts> parts) : parts_(std::move(parts)) {
  if (!parts_->flushes_denormals) return;
  // The caller's thread is not ours, so it flushes only while it runs the plan.
  on_each_thread([](int thread) {
    if (thread > 0) set_flush_to_zero(true);
  });
  rest();
}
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
  if (!parts_->keeps_arena) release_pages(parts_->arena);
  if (parts_->flushes_denormals) set_flush_to_zero(true);
  for (size_t op = 0; op < parts_->calls.size(); ++op) {
    if (observer != nullptr) observer->op_started(op);
    for (const KernelCall& call : parts_->calls[op]) run_call(call, parts_->pool);
    if (observer != nullptr) observer->op_finished(op);
  }
  if (parts_->flushes_denormals) set_flush_to_zero(false);
}

std::vector<double> Plan::subnormal_shares(size_t op) const {
  std::vector<double> shares;
  for (const std::span<const float> floats : parts_->input_floats.at(op)) {
    const auto count = static_cast<double>(std::ranges::count_if(floats, is_subnormal));
    shares.push_back(floats.empty() ? 0 : count / static_cast<double>(floats.size()));
  }
  return shares;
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
