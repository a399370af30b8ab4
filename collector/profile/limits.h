#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "collector/profile/profile.h"

// How large a profile from a file can be, as docs/limits.md states. Past a limit, each of these
// throws InputError, which does not name the file.
namespace perfdiff {

constexpr size_t deepest_nesting = 1024;  // of JSON, and of a trace's ranges

void check_op_count(size_t count);
void check_range_depth(size_t depth);
void check_json_depth(std::string_view json);  // it need not be whole, or valid

// Then no product of its sizes overflows.
bool is_within_limits(std::span<const int64_t> shape);
void check_shape(std::span<const int64_t> shape);

// Of all that a finished profile shows: the number of ops, their shapes and their scopes.
void check_ops(std::span<const Op> ops);

// Is shown each span of a file. Then neither their ends nor any sum of their lengths overflows.
class SpanCheck {
 public:
  void add(double start_ns, double duration_ns);

 private:
  double first_ns_ = 0;
  double last_ns_ = 0;
  double total_ns_ = 0;
  bool is_empty_ = true;
};

}  // namespace perfdiff
