// Quantized ops, and weights that arrive at run time.

#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/model/seeded.h"
#include "tests/compiler_core/model/node_cases/node_cases.h"
#include "tests/compiler_core/model/text_model.h"

namespace perfdiff::testing {
namespace {

using namespace model;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<Op> ops_in(const Graph& graph) {
  std::vector<Op> ops(graph.nodes.size());
  std::ranges::transform(graph.nodes, ops.begin(), &Node::op);
  return ops;
}

std::vector<std::string> fed_names(const std::string& file_content, WeightBinding binding) {
  const ScratchFolder folder;
  const Graph graph = load_model(folder.write("model.onnx", file_content), {}, binding).graph;
  std::vector<std::string> names;
  names.reserve(graph.fed_weights.size());
  for (const auto& [id, weights] : graph.fed_weights) names.push_back(graph.values[id].name);
  return names;
}

TEST(QuantizedOps, RoundHalvesToEvenAndSaturate) {
  const Graph graph = load({R"((float[6] x) => (int8 y) <float s = {2}, int8 z = {-3}> {
                                 y = QuantizeLinear(x, s, z) })",
                            10})
                          .graph;
  EXPECT_THAT(interpret(graph, {floats({6}, {1, 3, 5, -1, 1e9, -1e9})})[0],
              is_close_to(Tensor::of<int>(DType::i8, {6}, {-3, -1, -1, -3, 127, -128})));
}

TEST(QuantizedOps, TakeAnyAxisAndNoZeroPoint) {
  const Graph graph = load({R"((float[2,2] x) => (float y) <float[2] s = {1, 10}> {
                                 q = QuantizeLinear<axis = -1, output_dtype = 3>(x, s)
                                 y = DequantizeLinear<axis = 0>(q, s) })",
                            21})
                          .graph;
  EXPECT_THAT(interpret(graph, {floats({2, 2}, {-1, 20, 3, 40})})[0],
              is_close_to(floats({2, 2}, {-1, 2, 30, 40})));
}

TEST(QuantizedOps, OtherFormsAreRefused) {
  const auto error = [](const std::string& attributes) {
    return load_error({"(float[2,3] x) => (uint8 y) <float[2] s = {1, 2}> { y = QuantizeLinear<" +
                           attributes + ">(x, s) }",
                       23});
  };
  EXPECT_THAT(error("block_size = 2"), HasSubstr("does not support blocked quantization"));
  EXPECT_THAT(error("output_dtype = 17"), HasSubstr("FLOAT8E4M3FN"));
  EXPECT_THAT(error("output_dtype = 22"), HasSubstr("INT4"));
  EXPECT_THAT(error("axis = 1"), HasSubstr("its scale must have shape 3, not 2"));
}

TEST(QuantizedOps, OnlyAProductsWeightsStayIntegers) {
  const Graph graph = load({R"((float[1,2] x) => (float y)
      <int8[2,2] w = {1, 2, 3, 4}, int32[2] b = {10, 20}, uint8[1,2] c = {2, 4}, float s = {0.5}> {
        weights = DequantizeLinear(w, s)  bias = DequantizeLinear(b, s)  gain = DequantizeLinear(c, s)
        h = Gemm<transB = 1>(x, weights, bias)  y = Mul(h, gain) })"})
                          .graph;
  EXPECT_THAT(ops_in(graph),
              ElementsAre(Op::dequantize, Op::transpose, Op::matmul, Op::add, Op::mul));
  EXPECT_THAT(interpret(graph, {floats({1, 2}, {2, 4})})[0], is_close_to(floats({1, 2}, {10, 42})));
}

TEST(QuantizedOps, AnIntegerConvPadsWithItsZeroPoint) {
  const Node conv{.op = Op::conv,
                  .attributes = {{"strides", Shape{1}},
                                 {"dilations", Shape{1}},
                                 {"pads", Shape{1, 0}},
                                 {"group", int64_t{1}},
                                 {"data_zero_point", int64_t{100}},
                                 {"weights_zero_point", int64_t{-1}}}};
  EXPECT_THAT(evaluate(conv,
                       {Tensor::of<int>(DType::u8, {1, 1, 2}, {255, 90}),
                        Tensor::of<int>(DType::i8, {1, 1, 2}, {-128, 1})},
                       {.shape = {1, 1, 2}}),
              is_close_to(floats({1, 1, 2}, {155 * 2, 155 * -127 - 10 * 2}), 0, 0));
}

TEST(FedWeights, FollowTheBindingButAreNeverShapesOrScalars) {
  std::string file =
      serialized({R"((float[1,2] x, float[2,2] w, float[2] zoom, float top) => (float y)
      <float[2,2] w = {1, 2, 3, 4}, float[2] b = {1, 2}, float[2] zoom = {1, 2}, float top = {6},
       float[2] s = {1, 2}, float[0] roi = {}, float[2] unused = {1, 2}> {
        h = Gemm<transB = 1>(x, w, b)  q = QuantizeLinear(h, s)  d = DequantizeLinear(q, s)
        m = Min(d, top)  y = Resize(m, roi, zoom) })"});
  EXPECT_THAT(fed_names(file, WeightBinding::as_in_model), ElementsAre("w"));
  EXPECT_THAT(fed_names(file, WeightBinding::inputs), ElementsAre("b", "w"));
  EXPECT_THAT(fed_names(file, WeightBinding::bound), IsEmpty());

  ASSERT_TRUE(file.starts_with("\x08\x0b"));  // the IR version's tag and value
  file[1] = 3;
  EXPECT_THAT(fed_names(file, WeightBinding::as_in_model), IsEmpty());
}

TEST(FedWeights, GiveTheSameOutputs) {
  const std::string location = "zoo:efficientnet_b0(size=16, repeats=1, classes=4)";
  const Graph fed = load_model(location, {}, WeightBinding::inputs).graph;
  const Tensor input = seeded_tensor(DType::f32, {1, 3, 16, 16}, 1);
  EXPECT_THAT(graph_text(fed), HasSubstr("\nfed %"));
  EXPECT_THAT(interpret(fed, {input})[0],
              is_close_to(interpret(load_model(location, {}).graph, {input})[0]));
}

}  // namespace
}  // namespace perfdiff::testing
