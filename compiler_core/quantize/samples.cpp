#include "compiler_core/quantize/samples.h"

#include <fmt/format.h>

#include <numbers>
#include <numeric>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/elements.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/npy.h"
#include "compiler_core/model/seeded.h"

namespace perfdiff::compiler {
namespace {

using model::DType;
using model::Shape;
using model::Tensor;
using model::Value;

// Small samples say little each and cost little, so there are more of them.
constexpr int64_t seeded_elements = 1 << 16;
constexpr int64_t fewest_seeded_samples = 4;
constexpr int64_t most_seeded_samples = 64;
constexpr uint64_t first_calibration_seed = 1 << 16;  // apart from those of the timed inputs

int64_t rows_of(const Value& input) { return input.shape.empty() ? 1 : input.shape[0]; }

Shape sample_shape(const Value& input) {
  return input.shape.empty() ? Shape() : Shape(input.shape.begin() + 1, input.shape.end());
}

// Normal, by Box and Muller's method: real inputs have tails, which uniform data would cut off.
Tensor normal_tensor(const Shape& shape, uint64_t seed) {
  Tensor tensor = model::seeded_tensor(DType::f32, shape, seed);
  const std::span values = tensor.elements<float>();
  const auto share = [](float x) { return std::abs(x) * std::numbers::inv_sqrt3_v<float>; };
  for (size_t at = 0; at + 1 < values.size(); at += 2) {
    const float radius = std::sqrt(-2 * std::log(std::clamp(share(values[at]), 1e-9F, 1.0F)));
    const float angle = 2 * std::numbers::pi_v<float> * share(values[at + 1]);
    values[at] = radius * std::cos(angle);
    values[at + 1] = radius * std::sin(angle);
  }
  return tensor;
}

Tensor seeded_pool(const Value& input, uint64_t seed) {
  const int64_t size = model::element_count(sample_shape(input));
  const Shape shape = {std::clamp(seeded_elements / std::max<int64_t>(size, 1),
                                  fewest_seeded_samples, most_seeded_samples),
                       size};
  return input.dtype == DType::f32 ? normal_tensor(shape, seed)
                                   : model::seeded_tensor(input.dtype, shape, seed);
}

// Any axes before a sample's own count samples, so a stack of batches fits too.
bool holds_samples_of(const Shape& file, const Value& input) {
  const Shape sample = sample_shape(input);
  return model::element_count(input.shape) > 0 && file.size() >= sample.size() &&
         std::equal(sample.rbegin(), sample.rend(), file.rbegin());
}

size_t input_fed_by(const Shape& file, const std::vector<Value>& inputs) {
  std::vector<std::string> wanted;
  for (const Value& input : inputs) {
    if (holds_samples_of(file, input)) return wanted.size();
    const Shape sample = sample_shape(input);
    wanted.push_back(fmt::format("SAMPLES{} for the input '{}'",
                                 sample.empty() ? "" : "x" + model::shape_text(sample),
                                 input.name));
  }
  throw InputError(fmt::format("the file's shape is {}. Save it as {}.", model::shape_text(file),
                               fmt::join(wanted, ", or as ")));
}

Tensor pool_from(const Tensor& file, const Value& input) {
  const Tensor pool = model::converted(file, input.dtype);
  if (input.dtype == DType::f32) {
    if (!std::ranges::all_of(pool.elements<float>(), [](float x) { return std::isfinite(x); })) {
      throw InputError("the file holds NaN or infinite values. Save it without those samples.");
    }
  } else if (!std::ranges::equal(model::converted(file, DType::f64).elements<double>(),
                                 model::converted(pool, DType::f64).elements<double>())) {
    throw InputError(
        fmt::format("the file holds values that the {0} input '{1}' cannot. Save it as {0}.",
                    model::name_of(input.dtype), input.name));
  }
  const int64_t size = model::element_count(sample_shape(input));
  return pool.reshaped({pool.size() / size, size});
}

}  // namespace

CalibrationSamples::CalibrationSamples(const model::Graph& graph,
                                       const std::optional<std::filesystem::path>& file) {
  for (const model::ValueId input : graph.inputs) {
    inputs_.push_back(graph.values[input]);
    pools_.push_back(seeded_pool(inputs_.back(), first_calibration_seed + pools_.size()));
  }
  if (!file) return;
  try {
    const Tensor samples = model::read_npy(*file);
    if (samples.size() == 0) throw InputError("the file holds no samples. Save one or more in it.");
    leader_ = input_fed_by(samples.shape(), inputs_);
    pools_[leader_] = pool_from(samples, inputs_[leader_]);
  } catch (const InputError& error) {
    throw InputError(fmt::format("`calibration`: {}", error.what()));
  }
}

void CalibrationSamples::for_each_batch(
    const std::function<void(const std::vector<Tensor>&, double)>& visit) const {
  const int64_t count = pools_[leader_].shape()[0];
  const int64_t rows = std::max<int64_t>(rows_of(inputs_[leader_]), 1);
  const int64_t left_over = count % rows;
  // Those left over go round until each has been seen equally often.
  const int64_t rounds = rows / std::gcd(left_over, rows);
  for (int64_t first = 0; first + rows <= count; first += rows) {
    visit(batch([&](int64_t row) { return first + row; }), static_cast<double>(rounds));
  }
  for (int64_t first = 0; first < left_over * rounds; first += rows) {
    visit(batch([&](int64_t row) { return count - left_over + (first + row) % left_over; }), 1);
  }
}

std::vector<Tensor> CalibrationSamples::batch(
    const std::function<int64_t(int64_t)>& sample_at) const {
  std::vector<Tensor> tensors;
  for (const Value& input : inputs_) {
    const Tensor& pool = pools_[tensors.size()];
    const Tensor& tensor = tensors.emplace_back(input.dtype, input.shape);
    const int64_t bytes = pool.shape()[1] * model::size_of(input.dtype);
    for (int64_t row = 0; row < rows_of(input); ++row) {
      std::copy_n(pool.bytes().data() + sample_at(row) % pool.shape()[0] * bytes, bytes,
                  tensor.bytes().data() + row * bytes);
    }
  }
  return tensors;
}

}  // namespace perfdiff::compiler
