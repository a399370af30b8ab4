#include "compiler_core/assemble.h"

#include <limits>
#include <utility>

#include "compiler_core/cuda/gpu.h"
#include "compiler_core/libraries/library_call.h"
#include "compiler_core/model/limits.h"
#include "compiler_core/passes/plan_memory.h"
#include "compiler_core/runtime/cpu_executor.h"
#include "compiler_core/runtime/plan_parts.h"

namespace perfdiff::compiler {
namespace {

constexpr int64_t forever = std::numeric_limits<int64_t>::max();

struct Usage {
  std::optional<Lifetime> life;  // in stages
  bool is_read_by_calls = false;
  int packings = 0;
};

std::vector<Usage> usage_of(const Program& program, const std::vector<LoweredOp>& ops) {
  std::vector<Usage> usage(program.storages.size());
  const auto use = [&](int storage, int64_t first, int64_t last, StageRole role) {
    Usage& used = usage[storage];
    if (!used.life) used.life = {program.storages[storage].bytes, first};
    used.life->last_step = last;
    used.is_read_by_calls = used.is_read_by_calls || role != StageRole::pack;
    if (role == StageRole::pack) ++used.packings;
  };
  int64_t step = 0;
  for (const LoweredOp& op : ops) {
    for (const Stage& stage : op.stages) {
      for (const Argument& argument : stage.arguments)
        use(argument.storage, step, step, stage.role);
      ++step;
    }
  }
  for (const model::ValueId output : program.outputs) {
    use(program.views[output].storage, 0, forever, StageRole::compute);
  }
  return usage;
}

bool belongs_in_arena(const Storage& storage, const Usage& usage) {
  if (storage.kind == StorageKind::packed) return !usage.is_read_by_calls;
  return storage.kind == StorageKind::temporary || storage.kind == StorageKind::repacked;
}

// Constants move out of the program, each into memory of its own.
void allocate(Program& program, const std::vector<Usage>& usage, PlanParts& parts) {
  Executor& executor = *parts.executor;
  // Packed weights lie end to end in the order of use, so one op's prefetch runs into the next's.
  std::vector<Lifetime> temporaries(program.storages.size());
  std::vector<int64_t> lasting_offsets(program.storages.size());
  int64_t lasting_bytes = 0;
  for (size_t id = 0; id < program.storages.size(); ++id) {
    const Storage& storage = program.storages[id];
    const int64_t bytes = divide_up(storage.bytes, executor.alignment()) * executor.alignment();
    if (!belongs_in_arena(storage, usage[id])) {
      lasting_offsets[id] = lasting_bytes;
      if (!storage.content) lasting_bytes += bytes;
    } else if (const std::optional<Lifetime>& life = usage[id].life) {
      temporaries[id] = {bytes, life->first_step, life->last_step};
    }
  }
  const Arena arena = plan_memory(temporaries);
  model::limits::check_workspace(arena.bytes);
  const std::shared_ptr<std::byte> block = executor.allocate(arena.bytes + lasting_bytes);
  parts.arena = {block.get(), static_cast<size_t>(arena.bytes)};

  std::vector<std::shared_ptr<std::byte>>& memory = parts.memory;
  memory.resize(program.storages.size());
  for (size_t id = 0; id < program.storages.size(); ++id) {
    Storage& storage = program.storages[id];
    if (const auto content = std::exchange(storage.content, std::nullopt)) {
      if (usage[id].life) memory[id] = executor.place(*content);
    } else if (belongs_in_arena(storage, usage[id])) {
      memory[id] = {block, block.get() + arena.offsets[id]};
    } else {
      memory[id] = {block, block.get() + arena.bytes + lasting_offsets[id]};
    }
  }
}

// Where each op's float inputs can be looked at. Packed weights stand in for their originals.
void add_input_floats(const Program& program, const std::vector<LoweredOp>& ops,
                      const std::vector<Usage>& usage, PlanParts& parts) {
  std::vector<std::span<const float>> floats(program.storages.size());
  for (size_t id = 0; id < program.storages.size(); ++id) {
    const Storage& storage = program.storages[id];
    if (!usage[id].is_read_by_calls) continue;
    floats[id] = {reinterpret_cast<const float*>(parts.memory[id].get()),
                  storage.bytes / sizeof(float)};
    if (storage.kind == StorageKind::packed) floats[storage.origin] = floats[id];
  }
  for (const LoweredOp& op : ops) {
    auto& inputs = parts.input_floats.emplace_back(op.record.inputs.size());
    for (size_t i = 0; i < op.input_storages.size(); ++i) {
      if (op.record.inputs[i].dtype == DType::f32) inputs[i] = floats[op.input_storages[i]];
    }
  }
}

std::vector<void*> buffers_of(const Stage& stage, const PlanParts& parts) {
  std::vector<void*> buffers;
  buffers.reserve(stage.arguments.size());
  for (const Argument& argument : stage.arguments) {
    buffers.push_back(parts.memory[argument.storage].get() + argument.byte_offset);
  }
  return buffers;
}

// Runs each stage that packs, and keeps the others for the plan.
void add_calls(std::vector<LoweredOp> ops, const KernelSet& kernels, std::vector<Usage> usage,
               PlanParts& parts) {
  auto key = kernels.keys.begin();
  const auto call_of = [&](const Stage& stage) -> Call {
    std::vector<void*> buffers = buffers_of(stage, parts);
    if (stage.library) return [library = stage.library, buffers] { library->enqueue(buffers); };
    return parts.executor->bind(
        {*key++, std::move(buffers), stage.function.tasks, stage.function.threads, stage.work});
  };
  for (LoweredOp& op : ops) {
    parts.ops.push_back(std::move(op.record));
    parts.calls.emplace_back();
    for (const Stage& stage : op.stages) {
      if (stage.role != StageRole::pack) {
        parts.calls.back().push_back(call_of(stage));
        continue;
      }
      parts.executor->run(call_of(stage));
      // At once, or a model's weights would all be in memory twice.
      for (const Argument& argument : stage.arguments) {
        Usage& used = usage[argument.storage];
        if (--used.packings == 0 && !used.is_read_by_calls) parts.memory[argument.storage].reset();
      }
    }
  }
  parts.executor->rest();
}

void add_inputs_and_outputs(const Program& program, PlanParts& parts) {
  const auto address_of = [&](model::ValueId value) {
    const View& view = program.views[value];
    return parts.memory[view.storage].get() + view.offset * model::size_of(view.dtype);
  };
  for (const model::ValueId input : program.inputs) {
    parts.inputs.push_back(describe_operand(program, input));
    parts.input_addresses.push_back(address_of(input));
  }
  for (const model::ValueId output : program.outputs) {
    parts.outputs.push_back(describe_operand(program, output));
    parts.output_addresses.push_back(address_of(output));
  }
}

}  // namespace

KernelSet build_kernels(const std::vector<LoweredOp>& ops, const Target& target,
                        const std::optional<std::filesystem::path>& cache_folder) {
  std::vector<const loop::Function*> functions;
  for (const LoweredOp& op : ops) {
    for (const Stage& stage : op.stages) {
      if (!stage.library) functions.push_back(&stage.function);
    }
  }
  return build_kernel_set(functions, target, cache_folder);
}

std::unique_ptr<Executor> link_kernels(const KernelSet& kernels, const CompileOptions& options) {
  std::unique_ptr<Executor> executor =
      options.target.gpu ? gpu_executor() : cpu_executor(options.threads, options.flush_denormals);
  for (const auto& [key, object] : kernels.objects) executor->load(key, object);
  return executor;
}

Plan assemble(Program program, std::vector<LoweredOp> ops, const KernelSet& kernels,
              std::unique_ptr<Executor> executor, bool keeps_arena) {
  auto parts = std::make_unique<PlanParts>();
  parts->executor = std::move(executor);
  parts->keeps_arena = keeps_arena;
  std::vector<Usage> usage = usage_of(program, ops);
  allocate(program, usage, *parts);
  add_input_floats(program, ops, usage, *parts);
  add_inputs_and_outputs(program, *parts);
  add_calls(std::move(ops), kernels, std::move(usage), *parts);
  return Plan(std::move(parts));
}

}  // namespace perfdiff::compiler
