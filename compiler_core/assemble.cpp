#include "compiler_core/assemble.h"

#include <limits>
#include <map>

#include "compiler_core/model/memory.h"
#include "compiler_core/passes/plan_memory.h"

namespace perfdiff::compiler {
namespace {

// Handing work to other threads takes about a microsecond, as does this much work.
constexpr int64_t least_shared_work = 16 << 10;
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

std::vector<std::byte*> allocate(const Program& program, const std::vector<Usage>& usage,
                                 PlanParts& parts) {
  // Packed weights lie end to end in the order of use, so one op's prefetch runs into the next's.
  std::vector<Lifetime> temporaries(program.storages.size());
  std::vector<int64_t> lasting_offsets(program.storages.size());
  int64_t lasting_bytes = 0;
  for (size_t id = 0; id < program.storages.size(); ++id) {
    const Storage& storage = program.storages[id];
    if (belongs_in_arena(storage, usage[id])) {
      temporaries[id] = usage[id].life.value_or(Lifetime{});
    } else if (!storage.content) {
      lasting_offsets[id] =
          std::exchange(lasting_bytes, lasting_bytes + whole_lines(storage.bytes));
    }
  }
  const Arena arena = plan_memory(temporaries);
  const std::shared_ptr<std::byte> block = model::allocate_bytes(arena.bytes + lasting_bytes);
  parts.memory.push_back(block);
  parts.arena = {block.get(), static_cast<size_t>(arena.bytes)};

  std::vector<std::byte*> addresses;
  for (size_t id = 0; id < program.storages.size(); ++id) {
    const Storage& storage = program.storages[id];
    if (storage.content) {
      addresses.push_back(storage.content->bytes().data());
      if (usage[id].is_read_by_calls)
        parts.memory.push_back(std::make_shared<model::Tensor>(*storage.content));
    } else if (belongs_in_arena(storage, usage[id])) {
      addresses.push_back(block.get() + arena.offsets[id]);
    } else {
      addresses.push_back(block.get() + arena.bytes + lasting_offsets[id]);
    }
  }
  return addresses;
}

// Where each op's float inputs can be looked at. Packed weights stand in for their originals.
void add_input_floats(const Program& program, const std::vector<LoweredOp>& ops,
                      const std::vector<Usage>& usage, const std::vector<std::byte*>& addresses,
                      PlanParts& parts) {
  std::vector<std::span<const float>> floats(program.storages.size());
  for (size_t id = 0; id < program.storages.size(); ++id) {
    const Storage& storage = program.storages[id];
    if (!usage[id].is_read_by_calls) continue;
    floats[id] = {reinterpret_cast<const float*>(addresses[id]), storage.bytes / sizeof(float)};
    if (storage.kind == StorageKind::packed) floats[storage.origin] = floats[id];
  }
  for (const LoweredOp& op : ops) {
    auto& inputs = parts.input_floats.emplace_back(op.record.inputs.size());
    for (size_t i = 0; i < op.input_storages.size(); ++i) {
      if (op.record.inputs[i].dtype == DType::f32) inputs[i] = floats[op.input_storages[i]];
    }
  }
}

KernelCall call_of(const Stage& stage, KernelEntry entry,
                   const std::vector<std::byte*>& addresses) {
  KernelCall call{entry, {}, stage.function.tasks, stage.work >= least_shared_work};
  for (const Argument& argument : stage.arguments) {
    call.buffers.push_back(addresses[argument.storage] + argument.byte_offset);
  }
  return call;
}

}  // namespace

KernelSet build_kernels(const std::vector<LoweredOp>& ops, const Target& target,
                        const std::optional<std::filesystem::path>& cache_folder) {
  std::vector<const loop::Function*> functions;
  for (const LoweredOp& op : ops) {
    for (const Stage& stage : op.stages) functions.push_back(&stage.function);
  }
  return build_kernel_set(functions, target, cache_folder);
}

std::vector<KernelEntry> link_kernels(const KernelSet& kernels, Linker& linker) {
  std::map<std::string, KernelEntry> by_key;
  for (const auto& [key, object] : kernels.objects) by_key[key] = linker.link(key, object);
  std::vector<KernelEntry> entries;
  entries.reserve(kernels.keys.size());
  for (const std::string& key : kernels.keys) entries.push_back(by_key.at(key));
  return entries;
}

void assemble(Program program, std::vector<LoweredOp> ops, const std::vector<KernelEntry>& entries,
              PlanParts& parts) {
  std::vector<Usage> usage = usage_of(program, ops);
  const std::vector<std::byte*> addresses = allocate(program, usage, parts);
  add_input_floats(program, ops, usage, addresses, parts);

  auto entry = entries.begin();
  for (LoweredOp& op : ops) {
    parts.ops.push_back(std::move(op.record));
    parts.calls.emplace_back();
    for (const Stage& stage : op.stages) {
      KernelCall call = call_of(stage, *entry++, addresses);
      if (stage.role != StageRole::pack) {
        parts.calls.back().push_back(std::move(call));
        continue;
      }
      run_call(call, parts.pool);
      // At once, or a model's weights would all be in memory twice.
      for (const Argument& argument : stage.arguments) {
        if (--usage[argument.storage].packings == 0)
          program.storages[argument.storage].content.reset();
      }
    }
  }
  parts.pool.rest();

  const auto address_of = [&](model::ValueId value) {
    const View& view = program.views[value];
    return addresses[view.storage] + view.offset * model::size_of(view.dtype);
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

}  // namespace perfdiff::compiler
