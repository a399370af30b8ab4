#include "analyzer/outputs.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <tuple>

#include "analyzer/op_facts.h"

namespace perfdiff {
namespace {

// Seeded inputs depend on nothing else but their shapes.
std::map<std::string, std::string> input_keys(const Profile& profile) {
  std::map<std::string, std::string> keys = profile.environment.config;
  std::erase_if(keys, [](const auto& entry) {
    return !entry.first.starts_with("input.") && !entry.first.starts_with("dim.");
  });
  return keys;
}

bool name_one_model(const Profile& a, const Profile& b) {
  const auto in_a = a.environment.config.find("model");
  const auto in_b = b.environment.config.find("model");
  return in_a != a.environment.config.end() && in_b != b.environment.config.end() &&
         in_a->second == in_b->second;
}

// Each heavy layer's kind, and the sizes per sample of its input and output. Neither quantizing
// nor fusing changes those, unless a Pad is folded in: so a convolution gives its weights instead.
std::multiset<std::tuple<OpKind, double, double>> heavy_layers(const Profile& profile) {
  std::multiset<std::tuple<OpKind, double, double>> layers;
  const double samples = samples_per_call(profile);
  for (const Op& op : profile.ops) {
    if (!is_heavy(op) || op.inputs.size() < 2 || op.outputs.empty()) continue;
    layers.emplace(
        op.kind,
        op.kind == OpKind::conv ? elements_of(op.inputs[1]) : elements_of(op.inputs[0]) / samples,
        elements_of(op.outputs.front()) / samples);
  }
  return layers;
}

// Whether the two hold the same positions of the same sample, whatever the batches.
bool are_comparable(const OutputSample& a, double a_batch, const OutputSample& b, double b_batch) {
  if (a.values.size() != b.values.size() || a.shape.size() != b.shape.size()) return false;
  if (a.shape.empty()) return a_batch == b_batch;
  return a.shape.front() * b_batch == b.shape.front() * a_batch &&
         std::equal(a.shape.begin() + 1, a.shape.end(), b.shape.begin() + 1);
}

double relative_l2(const std::vector<float>& a, const std::vector<float>& b) {
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && std::isfinite(b[i])) {
      difference += std::pow(double{b[i]} - a[i], 2);
      size += std::pow(double{a[i]}, 2);
    } else if (a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i]))) {
      return std::numeric_limits<double>::infinity();
    }
  }
  return difference == 0 ? 0 : std::sqrt(difference / size);
}

}  // namespace

std::optional<OutputDistance> output_distance(const Profile& a, const Profile& b) {
  if (a.outputs.size() != b.outputs.size() || input_keys(a) != input_keys(b)) return std::nullopt;
  const bool same_model = name_one_model(a, b);
  if (!same_model) {
    const auto layers = heavy_layers(a);
    if (layers.empty() || layers != heavy_layers(b)) return std::nullopt;
  }

  // A converter may reorder the outputs, or rename them.
  const bool by_name = std::ranges::is_permutation(a.outputs, b.outputs, {}, &OutputSample::name,
                                                   &OutputSample::name);
  std::optional<OutputDistance> greatest;
  for (size_t i = 0; i < b.outputs.size(); ++i) {
    const OutputSample& in_b = b.outputs[i];
    const OutputSample& in_a =
        by_name ? *std::ranges::find(a.outputs, in_b.name, &OutputSample::name) : a.outputs[i];
    if (!are_comparable(in_a, samples_per_call(a), in_b, samples_per_call(b))) return std::nullopt;
    if (in_b.values.empty()) continue;
    const double distance = relative_l2(in_a.values, in_b.values);
    if (!greatest || distance > greatest->relative_l2) greatest = {distance, in_b.name, same_model};
  }
  return greatest;
}

}  // namespace perfdiff
