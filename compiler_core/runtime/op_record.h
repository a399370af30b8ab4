#pragma once

#include <string>
#include <vector>

#include "compiler_core/model/graph.h"

namespace perfdiff::compiler {

struct OperandRecord {
  std::string name;
  model::DType dtype = model::DType::f32;
  model::Shape shape;  // in the model's order of axes, whatever the layout
  std::string layout;  // "row-major", "channels-last", "strided" or "packed"
  bool constant = false;
};

struct RejectedImplementation {
  std::string implementation;
  std::string reason;
};

// What the compiler decided for one op of a plan.
struct OpRecord {
  std::string name;                   // unique in the plan
  model::Op op = model::Op::reshape;  // a view here is a copy into another layout
  model::Attributes attributes;
  std::vector<model::Op> epilogue;  // the elementwise ops fused after it
  std::vector<model::Source> sources;
  std::vector<OperandRecord> inputs;  // the op's own, then those that its epilogue reads
  OperandRecord output;
  double flops = 0;
  double bytes = 0;  // each input and the output, once
  std::string implementation;
  std::string schedule;
  std::string schedule_source;  // "heuristic" or "fallback"
  std::string
      schedule_reason;  // for a fallback, the setting that chose it: "policy.untuned = fallback"
  std::vector<RejectedImplementation> rejected;
};

}  // namespace perfdiff::compiler
