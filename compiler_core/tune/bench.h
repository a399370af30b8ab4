#pragma once

#include <functional>
#include <vector>

#include "compiler_core/compile.h"
#include "compiler_core/kernels/implementation.h"

namespace perfdiff::compiler {

struct Candidate {
  const Implementation* implementation = nullptr;
  Schedule schedule;

  bool operator==(const Candidate&) const = default;
};

// A candidate that is ready to run.
struct Entrant {
  std::function<double()> time_call;  // one sample, in seconds a call
  std::function<bool()> is_correct;
};

// Makes an entrant of each candidate for an op.
using Bench = std::function<std::vector<Entrant>(const OpSite&, const std::vector<Candidate>&,
                                                 const CompileOptions&)>;

// The real Bench: each entrant is a plan of that op alone, with its views, its weights and seeded
// inputs, on `options.threads` threads. Kernels go through the kernel cache.
std::vector<Entrant> compile_entrants(const OpSite& site, const std::vector<Candidate>& candidates,
                                      const CompileOptions& options);

}  // namespace perfdiff::compiler
