#pragma once

#include <optional>

#include "compiler_core/kernels/arithmetic.h"

// What the implementations of convolution share.
namespace perfdiff::compiler {

enum class Groups { one, several };

template <Numbers Kind, Groups Count>
bool is_convolution(const OpSite& site) {
  return site.node().op == model::Op::conv && computes_in<Kind>(site) &&
         (site.node().integer("group") > 1) == (Count == Groups::several);
}

// The bias, if there is one, spread over the output.
inline std::optional<View> bias_of(const OpSite& site) {
  if (site.node().inputs.size() < 3) return std::nullopt;
  Shape by_channel(site.output().rank() - 1, 1);
  by_channel.front() = site.output().shape[1];
  return broadcast_to(reshaped(site.input(2), by_channel).value(), site.output().shape);
}

}  // namespace perfdiff::compiler
