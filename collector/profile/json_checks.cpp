#include "collector/profile/json_checks.h"

#include <fmt/format.h>

#include <utility>

#include "collector/profile/json_numbers.h"

namespace perfdiff {
namespace {

void check_samples(const Iteration& iteration, size_t op_count) {
  const auto check = [&](std::optional<int> op) {
    if (op && (*op < 0 || std::cmp_greater_equal(*op, op_count))) {
      throw MalformedProfile(fmt::format("a sample is of op {}, of {} ops", *op, op_count));
    }
  };
  for (const OpSample& sample : iteration.ops) check(sample.op);
  for (const GpuEvent& event : iteration.gpu) check(event.op);
  for (const HostEvent& event : iteration.host) check(event.op);
}

void check_length(std::string_view list, size_t length, size_t op_count) {
  if (length != 0 && length != op_count) {
    throw MalformedProfile(fmt::format("there are {} {} for {} ops", length, list, op_count));
  }
}

template <typename Visit>
void for_each_span(const Iteration& call, const Visit& visit) {
  visit(call.span);
  for (const OpSample& sample : call.ops) visit(sample.span);
  for (const HostEvent& event : call.host) visit(event.span);
  for (const GpuEvent& event : call.gpu) {
    visit(event.span);
    if (event.launch) visit(*event.launch);
  }
}

template <typename Visit>
void for_each_span(const Launch& launch, const Visit& visit) {
  for (const Phase& phase : launch.setup) visit(phase.span);
  if (launch.first_call) for_each_span(*launch.first_call, visit);
  for (const Iteration& call : launch.iterations) for_each_span(call, visit);
  for (const Iteration& call : launch.unprofiled) for_each_span(call, visit);
}

}  // namespace

void check_magnitudes(const Profile& profile) {
  if (profile.batch.value_or(1) < 1) throw MalformedProfile("its batch is not positive");
  int64_t total_ns = 0;
  for (const Launch& launch : profile.launches) {
    for_each_span(launch, [&](const Span& span) {
      time_after(span.start_ns, span.duration_ns);
      total_ns = time_after(total_ns, std::abs(span.duration_ns));
    });
  }
}

void check_measured_times(const Launch& launch) {
  constexpr int64_t month_ns = int64_t{30} * 24 * 3600 * 1'000'000'000;
  for_each_span(launch, [](const Span& span) {
    if (span.duration_ns < 0 || span.duration_ns > month_ns) {
      throw MalformedProfile(fmt::format("something took {} ns", span.duration_ns));
    }
  });
}

void check_op_references(const Launch& launch, size_t op_count) {
  check_length("choices", launch.choices.size(), op_count);
  check_length("sets of counters", launch.counters.size(), op_count);
  if (launch.first_call) check_samples(*launch.first_call, op_count);
  for (const Iteration& iteration : launch.iterations) check_samples(iteration, op_count);
  for (const Iteration& iteration : launch.unprofiled) check_samples(iteration, op_count);
}

}  // namespace perfdiff
