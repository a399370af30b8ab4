#include <cmath>
#include <ostream>

#include "compiler_core/model/elements.h"
#include "tests/compiler_core/model/node_cases/node_cases.h"

namespace perfdiff::model {

void PrintTo(const Tensor& tensor, std::ostream* out) {
  constexpr int64_t most_shown = 12;
  *out << name_of(tensor.dtype()) << "[" << shape_text(tensor.shape()) << "] {";
  for (int64_t at = 0; at < std::min(tensor.size(), most_shown); ++at) {
    *out << (at == 0 ? "" : ", ") << Elements(tensor).real(at);
  }
  *out << (tensor.size() > most_shown ? ", ...}" : "}");
}

}  // namespace perfdiff::model

namespace perfdiff::testing {
namespace {

using model::Elements;
using model::Tensor;

struct CloseTensor {
  using is_gtest_matcher = void;

  Tensor expected;
  double relative;
  double absolute;

  bool is_close(double got, double wanted) const {
    if (std::isnan(wanted)) return std::isnan(got);
    if (std::isinf(wanted)) return got == wanted;
    return std::abs(got - wanted) <= absolute + relative * std::abs(wanted);
  }

  // NOLINTBEGIN(readability-identifier-naming): GoogleTest looks for these names.
  bool MatchAndExplain(const Tensor& tensor, ::testing::MatchResultListener* why) const {
    if (tensor.dtype() != expected.dtype() || tensor.shape() != expected.shape()) return false;
    const Elements got(tensor);
    const Elements wanted(expected);
    const int64_t count = tensor.size();
    for (int64_t at = 0; at < count; ++at) {
      if (is_float(tensor.dtype()) ? is_close(got.real(at), wanted.real(at))
                                   : got.integer(at) == wanted.integer(at)) {
        continue;
      }
      *why << "whose element " << at << " is " << got.real(at) << ", not " << wanted.real(at);
      return false;
    }
    return true;
  }

  void DescribeTo(std::ostream* out) const { PrintTo(expected, &(*out << "is close to ")); }
  void DescribeNegationTo(std::ostream* out) const { PrintTo(expected, &(*out << "is far from ")); }
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace

::testing::Matcher<const Tensor&> is_close_to(const Tensor& expected, double relative,
                                              double absolute) {
  return CloseTensor{expected, relative, absolute};
}

}  // namespace perfdiff::testing
