#include <set>

#include "compiler_core/quantize/quantize.h"
#include "tests/compiler_core/model/node_cases/node_cases.h"
#include "tests/compiler_core/quantize/qdq_graph.h"

namespace perfdiff::testing {
namespace {

using namespace model;
using compiler::drop_quantization;
using compiler::fold_weight_conversions;
using compiler::fuse_conversions;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::set<std::string> all_source_names(const Graph& graph) {
  std::set<std::string> names;
  for (const Source& source : graph.folded) names.insert(source.name);
  for (const Node& node : graph.nodes) {
    for (const Source& source : node.sources) names.insert(source.name);
  }
  return names;
}

std::vector<std::string> source_names_of(const Node& node) {
  std::vector<std::string> names(node.sources.size());
  std::ranges::transform(node.sources, names.begin(), &Source::name);
  return names;
}

// Checks that `pass` changes no output and loses no source.
Graph after(void (*pass)(Graph&), const QdqGraph& test) {
  Graph graph = test.graph;
  pass(graph);
  const std::vector<Tensor> outputs = interpret(graph, test.inputs);
  const std::vector<Tensor> expected = interpret(test.graph, test.inputs);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_THAT(outputs.at(i), is_close_to(expected[i], 1e-5, 1e-5)) << graph_text(graph);
  }
  EXPECT_EQ(all_source_names(graph), all_source_names(test.graph));
  return graph;
}

QdqGraph quantized_conv(size_t scale_axis, int zero_step) {
  QdqGraph test;
  const ValueId data = test.round_trip(test.input({1, 3, 5, 5}));
  test.output(test.conv_with(data, test.weights({4, 3, 3, 3}, scale_axis, zero_step)));
  return test;
}

TEST(FuseConversions, MakesAnIntegerConvThatOwnsItsConversions) {
  const Graph graph = after(fuse_conversions, quantized_conv(0, 0));
  ASSERT_EQ(outline(graph), "quantize conv:u8 mul add");
  EXPECT_EQ(graph.nodes[1].integer("data_zero_point"), 120);
  EXPECT_EQ(graph.nodes[1].integer("weights_zero_point"), 3);
  EXPECT_THAT(source_names_of(graph.nodes[1]), ElementsAre("conv3", "dequantize1", "dequantize2"));
  EXPECT_THAT(source_names_of(graph.nodes[3]), ElementsAre("conv3"));
  EXPECT_THAT(graph.folded, IsEmpty());
}

TEST(FuseConversions, LeavesFloatWhatNoIntegerSumCanGive) {
  EXPECT_EQ(outline(after(fuse_conversions, quantized_conv(1, 0))), "quantize dequantize:u8 conv");
  EXPECT_EQ(outline(after(fuse_conversions, quantized_conv(0, 1))), "quantize dequantize:u8 conv");
}

TEST(FuseConversions, FollowsScalesThroughATranspose) {
  const auto fused = [](size_t scale_axis) {
    QdqGraph test;
    const ValueId rows = test.round_trip(test.input({2, 5}));
    const ValueId matrix = test.add(Op::transpose, {test.weights({5, 5}, scale_axis)}, {5, 5},
                                    {{"perm", Shape{1, 0}}});
    test.output(test.add(Op::matmul, {rows, matrix}, {2, 5}));
    return outline(after(fuse_conversions, test));
  };
  EXPECT_EQ(fused(0), "quantize transpose:i8 matmul:u8 mul");
  EXPECT_EQ(fused(1), "quantize dequantize:u8 matmul");
}

TEST(FuseConversions, MultipliesTwoActivations) {
  QdqGraph test;
  const ValueId left = test.round_trip(test.input({2, 3, 4}));
  test.output(
      test.add(Op::matmul, {left, test.round_trip(test.input({4, 5}), 0.03F, 7)}, {2, 3, 5}));
  EXPECT_EQ(outline(after(fuse_conversions, test)), "quantize quantize matmul:u8 mul");
}

TEST(FuseConversions, KeepsIntegersThroughPoolsViewsAndPads) {
  const auto fused = [](float filler, float last_scale) {
    QdqGraph test;
    ValueId x = test.round_trip(test.max_pool(test.round_trip(test.input({1, 2, 8, 6}))));
    x = test.round_trip(test.add(Op::reshape, {x}, {1, 2, 3, 4}));
    x = test.add(Op::pad, {x, test.scalar(filler)}, {1, 2, 4, 5},
                 {{"pads", Shape{0, 0, 0, 0, 0, 0, 1, 1}}, {"mode", "constant"}});
    x = test.round_trip(x, last_scale);
    test.output(test.conv_with(x, test.weights({2, 2, 3, 3}, 0), 0));
    return outline(after(fuse_conversions, test));
  };
  const std::string start = "quantize max_pool:u8 reshape:u8 ";
  EXPECT_EQ(fused(0, 0.02F), start + "conv:u8 mul add");
  EXPECT_EQ(fused(0, 0.031F), start + "pad:u8 dequantize:u8 quantize conv:u8 mul add");
  EXPECT_EQ(fused(1, 0.02F), start + "dequantize:u8 pad quantize conv:u8 mul add");
}

TEST(FuseConversions, MovesAQuantizeUpToEachProducer) {
  QdqGraph test;
  const ValueId x = test.input({1, 2, 4, 4});
  const ValueId left = test.max_pool(test.map(Op::relu, {x}));
  const ValueId right = test.round_trip(test.map(Op::tanh, {test.input({1, 2, 2, 2})}));
  test.output(
      test.round_trip(test.add(Op::concat, {left, right}, {1, 4, 2, 2}, {{"axis", int64_t{1}}})));
  const Graph graph = after(fuse_conversions, test);
  ASSERT_EQ(outline(graph), "relu tanh quantize quantize max_pool:u8 concat:u8 dequantize:u8");
  EXPECT_THAT(source_names_of(graph.nodes[3]), ElementsAre("relu0"));
  EXPECT_THAT(source_names_of(graph.nodes[5]), ElementsAre("concat5", "quantize6", "dequantize4"));
}

TEST(FuseConversions, LeavesAQuantizeBelowWhatOthersReadAsFloats) {
  QdqGraph test;
  const ValueId shared = test.map(Op::relu, {test.input({1, 2, 4, 4})});
  test.output(test.round_trip(test.max_pool(shared)));
  test.output(shared);
  EXPECT_EQ(outline(after(fuse_conversions, test)), "relu max_pool quantize dequantize:u8");
}

TEST(FuseConversions, GivesASharedDequantizeToOneLayer) {
  QdqGraph test;
  const ValueId data = test.round_trip(test.input({1, 2, 4, 4}));
  const ValueId filters = test.weights({2, 2, 3, 3}, 0);
  test.output(test.conv_with(data, filters));
  test.output(test.conv_with(data, filters));
  const Graph graph = after(fuse_conversions, test);
  ASSERT_EQ(outline(graph), "quantize conv:u8 mul add conv:u8 mul add");
  EXPECT_THAT(source_names_of(graph.nodes[4]), ElementsAre("conv4"));
}

TEST(FoldWeightConversions, LeavesThoseOfActivations) {
  EXPECT_EQ(outline(after(fold_weight_conversions, quantized_conv(0, 0))),
            "quantize dequantize:u8 conv");
}

TEST(DropQuantization, KeepsTheClampAndLosesTheRounding) {
  QdqGraph test;
  const ValueId x = test.input(Tensor::of<float>(DType::f32, {3}, {-1, 0.123F, 7}));
  test.output(test.round_trip(x, 6.0F / 255, 0));
  test.output(test.round_trip(x, 0.01F, 55));
  drop_quantization(test.graph);
  EXPECT_EQ(outline(test.graph), "relu min max min");
  EXPECT_THAT(interpret(test.graph, test.inputs),
              ElementsAre(is_close_to(Tensor::of<float>(DType::f32, {3}, {0, 0.123F, 6})),
                          is_close_to(Tensor::of<float>(DType::f32, {3}, {-0.55F, 0.123F, 2}))));
}

TEST(DropQuantization, AddsNoClampThatCannotBite) {
  QdqGraph test;
  ValueId x = test.round_trip(test.max_pool(test.round_trip(test.input({1, 2, 4, 4}))));
  x = test.conv_with(x, test.weights({2, 2, 3, 3}, 0));
  test.output(test.round_trip(test.map(Op::softmax, {x}, {{"axis", int64_t{1}}}), 1.0F / 255, 0));
  const std::set<std::string> names = all_source_names(test.graph);
  drop_quantization(test.graph);
  EXPECT_EQ(outline(test.graph), "max min max_pool conv softmax");
  EXPECT_EQ(all_source_names(test.graph), names);
}

}  // namespace
}  // namespace perfdiff::testing
