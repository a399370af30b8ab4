#pragma once

#include <span>
#include <vector>

#include "analyzer/align/signature.h"

namespace perfdiff::alignment {

struct IdPair {
  int a = 0;
  int b = 0;
};

// Pairs ops of `a` with ops of `b`, keeping the order of both, for the greatest total similarity.
// Very long sequences are searched only near the diagonal, which keeps the cost linear.
std::vector<IdPair> pair_in_order(std::span<const int> a, std::span<const int> b,
                                  const std::vector<Signature>& signatures);

}  // namespace perfdiff::alignment
