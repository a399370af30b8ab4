#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "compiler_core/codegen/target.h"
#include "compiler_core/model/graph.h"
#include "compiler_core/runtime/plan.h"
#include "compiler_core/select/policy.h"

namespace perfdiff::compiler {

struct CompileOptions {
  int threads = 1;
  bool fusion = true;  // batch-norm folding, pad folding and epilogue fusion
  Policy policy;
  Target target = host_target();
  std::optional<std::filesystem::path> cache_folder;  // unset compiles every kernel afresh
  std::optional<std::filesystem::path> dump_folder;   // gets the output of each stage, as text
};

struct CompilePhase {
  std::string name;  // "optimize", "lower", "codegen", "link", "pack"
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

struct Compiled {
  Plan plan;
  std::vector<CompilePhase> phases;
  int kernels_compiled = 0;  // none when the cache was warm
  int kernels_from_cache = 0;
  std::vector<std::string> warnings;  // such as a cache that cannot be written
};

// Throws InputError for a model that it cannot compile.
Compiled compile(model::Graph graph, const CompileOptions& options);

}  // namespace perfdiff::compiler
