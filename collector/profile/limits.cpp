#include "collector/profile/limits.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

constexpr size_t most_profile_ops = 1'000'000;
constexpr int64_t most_scope_parts = 10'000;
constexpr size_t most_axes = 64;
constexpr double most_tensor_elements = 1e15;
constexpr double longest_ns = 2e18;  // a trace can mix times since 1970 with times near 0

void check_scope(std::string_view path, std::string_view separators) {
  const auto separates = [&](char letter) {
    return separators.find(letter) != std::string_view::npos;
  };
  if (std::ssize(path) < most_scope_parts) return;
  if (std::ranges::count_if(path, separates) < most_scope_parts) return;
  throw InputError(fmt::format("`{:.40}…` has more than {} parts, which is the limit for a name.",
                               path, most_scope_parts));
}

}  // namespace

void check_op_count(size_t count) {
  if (count <= most_profile_ops) return;
  throw InputError(fmt::format(
      "it has more than {} different ops, which is the limit. Record a part of the program.",
      most_profile_ops));
}

void check_range_depth(size_t depth) {
  if (depth <= deepest_nesting) return;
  throw InputError(
      fmt::format("its ranges are nested more than {} deep, which is the limit. Check that each "
                  "range ends before the next pass begins.",
                  deepest_nesting));
}

void check_json_depth(std::string_view json) {
  size_t depth = 0;
  bool is_in_string = false;
  for (size_t i = 0; i < json.size() && depth <= deepest_nesting; ++i) {
    const char letter = json[i];
    if (letter == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      if (letter == '\\') ++i;
    } else if (letter == '[' || letter == '{') {
      ++depth;
    } else if ((letter == ']' || letter == '}') && depth > 0) {
      --depth;
    }
  }
  if (depth <= deepest_nesting) return;
  throw InputError(
      fmt::format("its JSON is nested more than {} deep, which is the limit. No profiler writes "
                  "that, so check that it is the right file.",
                  deepest_nesting));
}

bool is_within_limits(std::span<const int64_t> shape) {
  double elements = 1;
  for (const int64_t size : shape) elements *= std::max(std::abs(static_cast<double>(size)), 1.0);
  return shape.size() <= most_axes && elements <= most_tensor_elements;
}

void check_shape(std::span<const int64_t> shape) {
  if (is_within_limits(shape)) return;
  throw InputError(
      fmt::format("the shape [{:.80}] is past the limit of {} axes and {:.0e} elements, so the "
                  "file is damaged.",
                  fmt::to_string(fmt::join(shape, ", ")), most_axes, most_tensor_elements));
}

void check_ops(std::span<const Op> ops) {
  check_op_count(ops.size());
  for (const Op& op : ops) {
    check_scope(op.name, "/.");
    check_scope(op.scope, "/");
    for (const Operand& input : op.inputs) check_shape(input.shape);
    for (const Operand& output : op.outputs) check_shape(output.shape);
  }
}

void SpanCheck::add(double start_ns, double duration_ns) {
  if (is_empty_) first_ns_ = last_ns_ = start_ns;
  is_empty_ = false;
  first_ns_ = std::min(first_ns_, start_ns);
  last_ns_ = std::max(last_ns_, start_ns + duration_ns);
  total_ns_ += std::abs(duration_ns);
  if (std::abs(start_ns) <= 2 * longest_ns && last_ns_ - first_ns_ <= longest_ns &&
      total_ns_ <= longest_ns) {
    return;
  }
  throw InputError("its times come to more than 60 years, so the file is damaged.");
}

}  // namespace perfdiff
