#include "compiler_core/compile.h"

#include <fmt/format.h>

#include "compiler_core/assemble.h"
#include "compiler_core/dump.h"
#include "compiler_core/lower.h"
#include "compiler_core/passes/batch_norm.h"
#include "compiler_core/passes/fold_pads.h"
#include "compiler_core/passes/fuse.h"
#include "compiler_core/passes/layout.h"

namespace perfdiff::compiler {
namespace {

class PhaseClock {
 public:
  void finished(std::string name) {
    const auto now = std::chrono::steady_clock::now();
    phases_.push_back({std::move(name), std::exchange(start_, now), now});
  }

  const std::vector<CompilePhase>& phases() const { return phases_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::vector<CompilePhase> phases_;
};

Program optimize(model::Graph graph, bool fusion, const Dump& dump) {
  remove_dead_nodes(graph);
  dump.write("1-imported.txt", [&] { return graph_text(graph); });

  if (fusion) {
    fold_batch_norms(graph);
    fold_pads(graph);
  }
  lower_batch_norms(graph);
  dump.write("2-folded.txt", [&] { return graph_text(graph); });

  std::vector<FusedOp> ops =
      fuse_epilogues(graph, fusion ? FusionScope::whole_graph : FusionScope::within_source);
  dump.write("3-fused.txt", [&] { return fused_text(graph.values, ops); });

  // After fusion, so that values inside an epilogue get no memory.
  Program program = assign_layouts(std::move(graph), std::move(ops));
  dump.write("4-layouts.txt", [&] { return program_text(program); });
  return program;
}

}  // namespace

Compiled compile(model::Graph graph, const CompileOptions& options) {
  const Dump dump(options.dump_folder);
  PhaseClock clock;

  Program program = optimize(std::move(graph), options.fusion, dump);
  clock.finished("optimize");

  std::vector<LoweredOp> ops = lower(program, options.policy, options.target);
  clock.finished("lower");

  const KernelSet kernels = build_kernels(ops, options.target, options.cache_folder);
  dump.write_kernels(ops, kernels, options.target);
  clock.finished("codegen");

  auto parts = std::make_unique<PlanParts>(options.threads);
  const std::vector<KernelEntry> entries = link_kernels(kernels, parts->linker);
  clock.finished("link");

  assemble(std::move(program), std::move(ops), entries, *parts);
  clock.finished("pack");

  Compiled compiled{Plan(std::move(parts)), clock.phases(), kernels.compiled, kernels.from_cache};
  if (kernels.cache_failure) {
    compiled.warnings.push_back(fmt::format(
        "cannot write to the kernel cache {} ({}), so every launch compiles again; set `cache` to "
        "a folder that you can write to",
        options.cache_folder->string(), *kernels.cache_failure));
  }
  return compiled;
}

}  // namespace perfdiff::compiler
