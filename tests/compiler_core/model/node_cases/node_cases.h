#pragma once

#include <gmock/gmock.h>

#include <iosfwd>
#include <string>
#include <vector>

#include "compiler_core/model/graph.h"

namespace perfdiff::model {

void PrintTo(const Tensor& tensor, std::ostream* out);

}  // namespace perfdiff::model

// ONNX's own tests of its operators, from Debian's libonnx-testdata.
namespace perfdiff::testing {

// Inputs that decide a shape have become constants. Data and weights are run-time inputs.
struct NodeCase {
  model::Graph graph;
  std::vector<model::Tensor> inputs;
  std::vector<model::Tensor> expected;
};

// The cases that must load and give their expected outputs, sorted. Empty if the package is absent.
std::vector<std::string> node_case_names();

// The other cases whose ops are all supported.
struct ExcludedCase {
  std::string name;
  std::string reason;
  bool is_refused = true;  // then `reason` is part of the importer's message
};

std::vector<ExcludedCase> excluded_node_cases();

NodeCase load_node_case(const std::string& name);

// The same type and shape. Floats differ by at most `absolute + relative * |expected|`, and NaN
// matches NaN. Integers and booleans are equal.
::testing::Matcher<const model::Tensor&> is_close_to(const model::Tensor& expected,
                                                     double relative = 1e-3,
                                                     double absolute = 1e-6);

}  // namespace perfdiff::testing
