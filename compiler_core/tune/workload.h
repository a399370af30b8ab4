#pragma once

#include <compare>
#include <string>

#include "compiler_core/kernels/implementation.h"

namespace perfdiff::compiler {

// What a schedule is tuned for. Ops with equal workloads share one. Tuning logs hold these texts,
// so a change to how any is spelled orphans every log that has been written.
struct Workload {
  std::string op;
  int64_t batch = 1;     // the size of the output's first axis, which `shape` calls N
  std::string shape;     // "Nx3x8x8,16x3x3x3 -> Nx16x6x6 strides=1,1 ..."
  std::string type;      // "f32", "u8,i8 -> u8"
  std::string layout;    // "channels-last", "row-major -> channels-last"
  std::string epilogue;  // "bias,add,relu", "none"
  std::string target = "cpu";

  auto operator<=>(const Workload&) const = default;
};

Workload workload_of(const OpSite& site);

}  // namespace perfdiff::compiler
