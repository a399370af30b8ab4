#include "cli/report/shown_profile.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "collector/profile/json_numbers.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff::report {
namespace {

using Json = nlohmann::json;

int64_t nanoseconds_in(const Json& us) { return std::llround(us.get<double>() * 1e3); }

std::string text_at(const Json& object, const char* field) {
  const auto found = object.find(field);
  return found == object.end() || found->is_null() ? "" : found->get<std::string>();
}

std::vector<Operand> operands_with(const Json& shapes) {
  std::vector<Operand> operands;
  operands.reserve(shapes.size());
  for (const Json& shape : shapes) operands.push_back({integers_from<int64_t>(shape)});
  return operands;
}

void add_shown_op(const Json& op, Profile& profile, Iteration& iteration) {
  const int64_t start_ns = iteration.ops.empty() ? 0 : end_of(iteration.ops.back().span);
  iteration.ops.push_back(
      {static_cast<int>(profile.ops.size()), {start_ns, nanoseconds_in(op.at("us"))}});
  profile.ops.push_back({.name = text_at(op, "name"),
                         .kind = op_kind_named(text_at(op, "kind")),
                         .scope = text_at(op, "scope"),
                         .inputs = operands_with(op.at("input_shapes")),
                         .outputs = operands_with(op.at("output_shapes")),
                         .attributes = op.at("attributes").get<decltype(Op::attributes)>(),
                         .device = text_at(op, "device"),
                         .type = text_at(op, "type"),
                         .provider = text_at(op, "provider")});
  profile.launches.front().choices.push_back({.implementation = text_at(op, "implementation"),
                                              .schedule = text_at(op, "schedule"),
                                              .schedule_source = text_at(op, "schedule_source"),
                                              .algorithm = text_at(op, "algorithm")});
}

Profile profile_shown_in(const Json& json) {
  Profile profile =
      profile_from_json({{"environment", json.at("environment")}, {"batch", json.at("batch")}});
  profile.label = text_at(json, "label");
  profile.format = text_at(json, "format");
  if (text_at(json, "timing") == "totals") profile.timing = Timing::totals;
  if (text_at(json, "timing") == "averages") profile.timing = Timing::averages;
  profile.kernels = {integer_from<int64_t>(json.at("kernels").at("count")),
                     nanoseconds_in(json["kernels"].at("total_us"))};
  profile.warnings = json.at("warnings").get<std::vector<std::string>>();
  profile.warnings.emplace_back(
      "A file from --json holds typical times and no samples, so some causes cannot be seen in it. "
      "One from --save holds everything.");
  if (json["ops"].empty()) return profile;

  Iteration& iteration = profile.launches.emplace_back().iterations.emplace_back();
  const int64_t sample_ns = nanoseconds_in(json.at("total").at("us_per_sample"));
  SpanCheck spans;
  spans.add(0, static_cast<double>(sample_ns) * profile.batch.value_or(1));
  iteration.span.duration_ns = sample_ns * profile.batch.value_or(1);
  for (const Json& op : json["ops"]) {
    spans.add(0, nanoseconds_in(op.at("us")));
    add_shown_op(op, profile, iteration);
  }
  return profile;
}

}  // namespace

Profile read_shown_profile(const Json& json) {
  const auto damaged = [](const std::exception& error) {
    return InputError(
        fmt::format("this is not all that --json wrote: {}. Write it again.", error.what()));
  };
  try {
    return profile_shown_in(json);
  } catch (const Json::exception& error) {
    throw damaged(error);
  } catch (const MalformedProfile& error) {
    throw damaged(error);
  }
}

}  // namespace perfdiff::report
