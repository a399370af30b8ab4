#include "rules/probes.h"

#include <fmt/format.h>

namespace perfdiff::rules {

std::vector<Probe> probes_of(const Build& build, int op,
                             const std::function<std::vector<Variation>(const OneOp&)>& vary) {
  const std::optional<OneOp> original = one_op_of(build.op(op));
  if (!original || !build.has_config()) return {};
  Probe probe{.op = op,
              .model = zoo_spec(*original),
              .settings = lone_settings(build.profile, build.op(op))};
  for (const Variation& variation : vary(*original)) {
    if (variation.op == *original) continue;
    probe.variants.push_back(
        {.attribute = variation.attribute,
         .change = variation.change,
         .model = zoo_spec(variation.op),
         .work_ratio = multiply_adds(variation.op) / multiply_adds(*original)});
  }
  if (probe.variants.empty()) return {};
  return {std::move(probe)};
}

Variation with_channels_padded(const OneOp& op, int64_t multiple) {
  OneOp padded = op;
  if (op.kind == OneOp::Kind::depthwise) {
    padded.channels = rounded_up(op.channels, multiple);
    padded.filters = padded.channels * (op.filters / op.channels);
    return {"channel count", fmt::format("{} to {}", op.channels, padded.channels), padded};
  }
  if (op.channels > most_image_channels) {
    padded.channels = rounded_up(op.channels, multiple * op.groups);
  }
  padded.filters = rounded_up(op.filters, multiple * op.groups);
  return {"channel count",
          fmt::format("{}→{} to {}→{}", op.channels, op.filters, padded.channels, padded.filters),
          padded};
}

int64_t rounded_up(int64_t count, int64_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

}  // namespace perfdiff::rules
