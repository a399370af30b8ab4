#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "compiler_core/model/error.h"
#include "compiler_core/model/load.h"
#include "compiler_core/optimize.h"
#include "compiler_core/select/select.h"
#include "compiler_core/tune/log_file.h"
#include "tests/support/scratch_folder.h"

namespace perfdiff::testing {

// Winograd and direct convolution are both eligible for it, and Winograd has the higher priority.
constexpr const char* wide_conv = "zoo:conv2d(in=128, out=128, size=56, kernel=3)";

inline compiler::Program program_of(const std::string& model, int64_t batch = 1,
                                    model::WeightBinding weights = model::WeightBinding::bound) {
  return compiler::optimize(model::load_model(model, {batch}, weights).graph, {});
}

inline size_t heavy_op_of(const compiler::Program& program) {
  const auto is_heavy = [](const compiler::FusedOp& op) {
    return op.anchor.op == model::Op::conv || op.anchor.op == model::Op::matmul;
  };
  return std::ranges::find_if(program.ops, is_heavy) - program.ops.begin();
}

inline compiler::OpSite heavy_site_of(const compiler::Program& program) {
  static const compiler::Target host = compiler::host_target();
  return {program, program.ops.at(heavy_op_of(program)), host};
}

// A bench that runs nothing: the test says how long each candidate takes.
inline compiler::Bench scripted_bench(
    const std::function<double(const compiler::Candidate&)>& seconds,
    const std::function<bool(const compiler::Candidate&)>& is_correct = nullptr) {
  return [=](const auto& /*site*/, const auto& candidates, const auto& /*options*/) {
    std::vector<compiler::Entrant> entrants;
    entrants.reserve(candidates.size());
    for (const compiler::Candidate& candidate : candidates) {
      entrants.push_back({[=] { return seconds(candidate); },
                          [=] { return !is_correct || is_correct(candidate); }});
    }
    return entrants;
  };
}

inline auto is_refused_with(const std::string& text) {
  return ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(text));
}

}  // namespace perfdiff::testing
