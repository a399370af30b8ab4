#include "compiler_core/quantize/quantize.h"

#include <gmock/gmock.h>

#include <cmath>

#include "compiler_core/model/error.h"
#include "compiler_core/model/load.h"
#include "compiler_core/model/npy.h"
#include "compiler_core/quantize/histogram.h"
#include "compiler_core/quantize/samples.h"
#include "tests/compiler_core/quantize/qdq_graph.h"
#include "tests/support/scratch_folder.h"

namespace perfdiff::testing {
namespace {

using namespace model;
using compiler::Calibration;
using compiler::CalibrationSamples;
using compiler::CompileOptions;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Lt;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

Graph quantized(Graph graph, const Calibration& calibration = {}) {
  CompileOptions options;
  options.calibration = calibration;
  compiler::quantize(graph, options);
  return graph;
}

// The scale and the zero point of each quantize.
std::vector<float> parameters_in(const Graph& graph) {
  std::vector<float> parameters;
  for (const Node& node : graph.nodes) {
    if (node.op != Op::quantize) continue;
    parameters.push_back(graph.values[node.inputs[1]].constant->elements<float>()[0]);
    parameters.push_back(graph.values[node.inputs[2]].constant->elements<uint8_t>()[0]);
  }
  return parameters;
}

double relative_distance(const Tensor& got, const Tensor& wanted) {
  double error = 0;
  double power = 0;
  for (int64_t at = 0; at < wanted.size(); ++at) {
    error += std::pow(got.elements<float>()[at] - wanted.elements<float>()[at], 2);
    power += std::pow(wanted.elements<float>()[at], 2);
  }
  return std::sqrt(error / power);
}

std::filesystem::path saved(const ScratchFolder& folder, const Tensor& samples) {
  write_npy(folder.path() / "samples.npy", samples);
  return folder.path() / "samples.npy";
}

QdqGraph residual_block(int64_t batch) {
  QdqGraph test;
  const ValueId first = test.map(Op::relu, {test.conv(test.input({batch, 3, 8, 8}), 4)});
  test.output(test.map(Op::add, {test.conv(first, 4), first}));
  return test;
}

TEST(Quantize, LeavesOnlyBytesBetweenLayers) {
  Graph graph = quantized(residual_block(1).graph);
  compiler::fuse_conversions(graph);
  ASSERT_EQ(outline(graph),
            "quantize conv:u8 mul add relu quantize dequantize:u8 conv:u8 mul add add");
  EXPECT_THAT(graph.nodes[5].sources, ElementsAre(Source{"relu1", "relu"}));
  EXPECT_EQ(graph.nodes.back().inputs[1], graph.nodes[6].output);
}

TEST(Quantize, StaysCloseToFloatByEveryMethod) {
  using enum Calibration::Method;
  const Graph graph = load_model("zoo:bert_tiny(sequence=8)", {}).graph;
  const Tensor input = seeded_tensor(DType::f32, graph.values[graph.inputs[0]].shape, 1);
  const Tensor expected = interpret(graph, {input})[0];
  for (const Calibration::Method method : {min_max, kl_divergence, global_scale}) {
    Graph integers = quantized(graph, {.method = method});
    compiler::fuse_conversions(integers);
    EXPECT_THAT(outline(integers), AllOf(HasSubstr("matmul:u8"), Not(HasSubstr("matmul "))));
    EXPECT_THAT(relative_distance(interpret(integers, {input})[0], expected),
                AllOf(Gt(1e-4), Lt(method == global_scale ? 0.15 : 0.05)));
  }
}

TEST(Quantize, GivesEachOutputChannelItsOwnScale) {
  QdqGraph test;
  const ValueId stored =
      test.constant(Tensor::of<float>(DType::f32, {3, 2}, {1e-3F, 0, 0, 0, 50, 0}));
  const ValueId matrix = test.add(Op::transpose, {stored}, {2, 3}, {{"perm", Shape{1, 0}}});
  const ValueId rows = test.input(Tensor::of<float>(DType::f32, {1, 2}, {2, 2}));
  test.output(test.add(Op::matmul, {rows, matrix}, {1, 3}));
  const Graph graph = quantized(test.graph, {.method = Calibration::Method::global_scale});
  const Tensor output = interpret(graph, test.inputs)[0];
  const std::span values = output.elements<float>();
  EXPECT_THAT(std::vector(values.begin(), values.end()),
              ElementsAre(FloatNear(2e-3, 2e-5), 0, FloatNear(100, 1)));
}

TEST(Quantize, LeavesFedAndQuantizedLayersAlone) {
  const Graph fed = load_model("zoo:dense(in=4, out=4)", {}, WeightBinding::inputs).graph;
  EXPECT_EQ(graph_text(quantized(fed)), graph_text(fed));
  const Graph once = quantized(residual_block(1).graph);
  EXPECT_EQ(graph_text(quantized(once)), graph_text(once));
}

TEST(Calibrating, TakesTheRangeOfTheWholeFile) {
  const ScratchFolder folder;
  const Graph graph = load_model("zoo:dense(in=2, out=2)", {.batch = 2}).graph;
  const Tensor samples = Tensor::of<double>(DType::f64, {3, 1, 2}, {0, -5.5, 1, 2, 20, 3});
  EXPECT_THAT(parameters_in(quantized(graph, {.data = saved(folder, samples)})),
              ElementsAre(FloatNear(0.1, 1e-6), 55));
}

TEST(Calibrating, DoesNotDependOnTheBatch) {
  const Calibration calibration{.method = Calibration::Method::kl_divergence};
  EXPECT_THAT(
      parameters_in(quantized(residual_block(5).graph, calibration)),
      Pointwise(FloatNear(1e-5), parameters_in(quantized(residual_block(1).graph, calibration))));
}

TEST(Calibrating, CountsEverySampleAlike) {
  const ScratchFolder folder;
  const auto file = saved(folder, Tensor::of<int>(DType::f32, {6}, {0, 1, 2, 3, 4, 5}));
  for (int64_t batch = 1; batch <= 9; ++batch) {
    QdqGraph test;
    test.input({batch});
    std::vector<double> counts(6);
    CalibrationSamples(test.graph, file).for_each_batch([&](const auto& inputs, double weight) {
      for (const float index : inputs[0].template elements<float>()) counts.at(index) += weight;
    });
    EXPECT_THAT(counts, Each(AllOf(Gt(0), counts[0]))) << batch;
  }
}

TEST(Calibrating, TheFileFeedsTheInputThatItFits) {
  const ScratchFolder folder;
  QdqGraph test;
  test.input({1, 3});
  test.input({1, 2}, DType::i64);
  std::vector<int64_t> seen;
  CalibrationSamples(test.graph, saved(folder, Tensor::of<int>(DType::i32, {2, 2}, {5, 6, 7, 8})))
      .for_each_batch([&](const std::vector<Tensor>& inputs, double) {
        seen.push_back(inputs[1].elements<int64_t>()[1]);
      });
  EXPECT_THAT(seen, ElementsAre(6, 8));
}

TEST(Calibrating, ABadFileNamesTheKeyAndTheFix) {
  const ScratchFolder folder;
  QdqGraph test;
  test.input({1, 2});
  test.input({1, 3}, DType::i64);
  const auto expect_refusal = [&](const std::filesystem::path& file, const std::string& text) {
    EXPECT_THAT([&] { CalibrationSamples(test.graph, file); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("`calibration`"), HasSubstr(text))));
  };
  expect_refusal(saved(folder, {DType::f32, {2, 4}}), "is 2x4. Save it as SAMPLESx2 for the input");
  expect_refusal(saved(folder, {DType::f32, {0, 2}}), "no samples");
  expect_refusal(saved(folder, Tensor::of<double>(DType::f64, {1, 2}, {1, NAN})), "NaN");
  expect_refusal(saved(folder, Tensor::of<double>(DType::f64, {1, 3}, {1, 2, 0.5})), "as i64");
  expect_refusal(folder.write("empty.npy", ""), "numpy.save");
}

TEST(Calibrating, AnActivationThatIsNotANumberIsNamed) {
  QdqGraph test;
  test.output(test.conv(test.map(Op::log, {test.input({1, 1, 3, 3})}), 1));
  EXPECT_THAT([&] { quantized(test.graph); },
              ThrowsMessage<InputError>(HasSubstr("'log0' is NaN or infinite")));
}

TEST(KlDivergence, CutsOffAnOutlierButNotABulk) {
  const Tensor bulk = seeded_tensor(DType::f32, {100'000}, 1);
  const std::span values = bulk.elements<float>();
  const auto best_high = [&] {
    compiler::MagnitudeHistogram histogram({std::ranges::min(values), std::ranges::max(values)});
    histogram.add(values, 1);
    return histogram.best_range().high;
  };
  EXPECT_GT(best_high(), 1.7);
  for (float& value : values) value = value * value * value;
  values[0] = 40;
  EXPECT_THAT(best_high(), AllOf(Gt(4.5), Lt(10)));
}

}  // namespace
}  // namespace perfdiff::testing
