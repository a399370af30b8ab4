#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "compiler_core/codegen/linker.h"
#include "compiler_core/runtime/op_record.h"
#include "compiler_core/runtime/thread_pool.h"

namespace perfdiff::compiler {

struct KernelCall {
  KernelEntry entry = nullptr;
  std::vector<void*> buffers;
  int64_t tasks = 0;
  bool worth_sharing = true;  // among threads
};

void run_call(const KernelCall& call, ThreadPool& pool);

// What the compiler hands to a Plan.
struct PlanParts {
  explicit PlanParts(int threads) : pool(threads) {}

  ThreadPool pool;
  Linker linker;
  std::vector<std::shared_ptr<const void>> memory;  // keeps every buffer alive
  std::span<std::byte> arena;
  bool keeps_arena = true;
  bool flushes_denormals = false;
  std::vector<OpRecord> ops;
  std::vector<std::vector<KernelCall>> calls;                     // by op
  std::vector<std::vector<std::span<const float>>> input_floats;  // by op, then by input
  std::vector<OperandRecord> inputs;
  std::vector<OperandRecord> outputs;
  std::vector<std::byte*> input_addresses;  // row-major, as are the outputs
  std::vector<std::byte*> output_addresses;
};

}  // namespace perfdiff::compiler
