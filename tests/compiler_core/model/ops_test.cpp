#include <cmath>

#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/model/seeded.h"
#include "tests/compiler_core/model/node_cases/node_cases.h"
#include "tests/compiler_core/model/text_model.h"

namespace perfdiff::testing {
namespace {

using namespace model;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

Tensor run(const TextModel& text, const std::vector<Tensor>& inputs) {
  return interpret(load(text).graph, inputs).at(0);
}

std::vector<std::string_view> ops_of(const TextModel& text) {
  const Graph graph = load(text).graph;
  std::vector<std::string_view> ops(graph.nodes.size());
  std::ranges::transform(graph.nodes, ops.begin(),
                         [](const Node& node) { return name_of(node.op); });
  return ops;
}

TEST(OnnxNodeCases, GiveTheirExpectedOutputs) {
  const std::vector<std::string> names = node_case_names();
  if (names.empty()) GTEST_SKIP() << "libonnx-testdata is not installed";
  // An op that dropped out of the importer would take its cases out of the list.
  EXPECT_GE(names.size(), 500);
  for (const std::string& name : names) {
    const std::string error = error_of([&] {
      const NodeCase node_case = load_node_case(name);
      const std::vector<Tensor> outputs = interpret(node_case.graph, node_case.inputs);
      for (size_t index = 0; index < outputs.size(); ++index) {
        EXPECT_THAT(outputs[index], is_close_to(node_case.expected[index])) << name;
      }
    });
    EXPECT_EQ(error, "no error") << name;
  }
}

TEST(OnnxNodeCases, ThoseExcludedAreRefusedForTheStatedReason) {
  const std::vector<ExcludedCase> cases = excluded_node_cases();
  if (cases.empty()) GTEST_SKIP() << "libonnx-testdata is not installed";
  for (const ExcludedCase& excluded : cases) {
    if (!excluded.is_refused) continue;
    EXPECT_THAT(error_of([&] { load_node_case(excluded.name); }),
                AllOf(HasSubstr(excluded.reason), HasSubstr("runtime = onnxruntime")))
        << excluded.name;
  }
}

TEST(TensorMatcher, TellsTensorsApart) {
  const Tensor expected = floats({3}, {1, NAN, INFINITY});
  EXPECT_THAT(floats({3}, {1.0005, NAN, INFINITY}), is_close_to(expected));
  EXPECT_THAT(floats({3}, {1.002, NAN, INFINITY}), Not(is_close_to(expected)));
  EXPECT_THAT(floats({3}, {NAN, NAN, INFINITY}), Not(is_close_to(expected)));
  EXPECT_THAT(floats({3}, {1, 0, INFINITY}), Not(is_close_to(expected)));
  EXPECT_THAT(floats({3}, {1, NAN, 1e30}), Not(is_close_to(expected)));
  EXPECT_THAT(expected.reshaped({1, 3}), Not(is_close_to(expected)));
}

// What follows is not in ONNX 1.12's cases: later opsets, earlier meanings, and edges.

TEST(Ops, LaterActivations) {
  const auto applied = [](const std::string& op) {
    return run({"(float[2] x) => (float y) { y = " + op + "(x) }", 24}, {floats({2}, {-1, 2})});
  };
  EXPECT_THAT(applied("Gelu"), is_close_to(floats({2}, {-0.1586553, 1.9544997}), 1e-5));
  EXPECT_THAT(applied(R"(Gelu<approximate = "tanh">)"),
              is_close_to(floats({2}, {-0.1588080, 1.9545977}), 1e-5));
  EXPECT_THAT(applied("Mish"), is_close_to(floats({2}, {-0.3034015, 1.9439590})));
  EXPECT_THAT(applied("Swish<alpha = 2.0>"), is_close_to(floats({2}, {-0.1192029, 1.9640276})));
  EXPECT_THAT(applied("Celu<alpha = 2.0>"), is_close_to(floats({2}, {-0.7869387, 2})));
}

TEST(Ops, SoftmaxCoversTheTrailingAxesBeforeOpset13) {
  const std::string graph = "(float[1,2,2] x) => (float y) { y = Softmax<axis = 1>(x) }";
  const Tensor zeros(DType::f32, {1, 2, 2});
  EXPECT_THAT(run({graph, 12}, {zeros}), is_close_to(floats({1, 2, 2}, {0.25, 0.25, 0.25, 0.25})));
  EXPECT_THAT(run({graph, 13}, {zeros}), is_close_to(floats({1, 2, 2}, {0.5, 0.5, 0.5, 0.5})));
}

TEST(Ops, GroupNormScalesByGroupOrByChannel) {
  const auto applied = [](const std::string& parameters, int opset) {
    return run({"(float[1,4,1] x) => (float y) <" + parameters +
                    "> { y = GroupNormalization<num_groups = 2>(x, s, b) }",
                opset},
               {floats({1, 4, 1}, {0, 2, 10, 30})});
  };
  EXPECT_THAT(applied("float[2] s = {1, 2}, float[2] b = {0, 5}", 18),
              is_close_to(floats({1, 4, 1}, {-1, 1, 3, 7})));
  EXPECT_THAT(applied("float[4] s = {1, 2, 3, 4}, float[4] b = {0, 0, 0, 1}", 21),
              is_close_to(floats({1, 4, 1}, {-1, 2, -3, 5})));
}

TEST(Ops, RmsNorm) {
  EXPECT_THAT(
      run({"(float[1,2] x) => (float y) <float[2] s = {1, 10}> { y = RMSNormalization(x, s) }", 23},
          {floats({1, 2}, {1, 7})}),
      is_close_to(floats({1, 2}, {0.2, 14})));
}

TEST(Ops, CausalAttentionWithSharedKeyHeads) {
  // Keys of zero weigh alike every token that is not masked.
  const TextModel text{R"((float[1,2,2] q, float[1,2,1] k, float[1,2,1] v) => (float y) {
      y = Attention<q_num_heads = 2, kv_num_heads = 1, is_causal = 1>(q, k, v) })",
                       23};
  EXPECT_THAT(run(text, {floats({1, 2, 2}, {1, 2, 3, 4}), floats({1, 2, 1}, {0, 0}),
                         floats({1, 2, 1}, {2, 4})}),
              is_close_to(floats({1, 2, 2}, {2, 2, 3, 3})));
}

TEST(Ops, AttentionGivesZeroWhereEveryKeyIsMasked) {
  const TextModel text{"(float[1,1,2,1] x, bool[2,2] m) => (float y) { y = Attention(x, x, x, m) }",
                       23};
  const Tensor mask = Tensor::of(DType::boolean, {2, 2}, std::vector{0, 0, 0, 1});
  EXPECT_THAT(run(text, {floats({1, 1, 2, 1}, {2, 4}), mask}),
              is_close_to(floats({1, 1, 2, 1}, {0, 4})));
}

TEST(Ops, GemmKeepsLeadingAxes) {
  const TextModel text{"(float[1,2,1] a, float[2,1] b) => (float y) { y = Gemm<transA = 1>(a, b) }",
                       29};
  EXPECT_THAT(run(text, {floats({1, 2, 1}, {1, 2}), floats({2, 1}, {3, 4})}),
              is_close_to(floats({1, 1, 1}, {11})));
}

TEST(Ops, SpaceToDepthUndoesDepthToSpace) {
  const Tensor x = seeded_tensor(DType::f32, {1, 8, 2, 3}, 1);
  const TextModel text{R"((float[1,8,2,3] x) => (float y) {
      s = DepthToSpace<blocksize = 2, mode = "CRD">(x)
      y = SpaceToDepth<blocksize = 2, mode = "CRD">(s) })",
                       28};
  EXPECT_THAT(run(text, {x}), is_close_to(x));
}

TEST(Ops, TheLargestOfNoIntegersIsTheLowestOfTheirType) {
  EXPECT_THAT(run({"(int32[0] x) => (int32 y) { y = ReduceMax(x) }"}, {Tensor(DType::i32, {0})}),
              is_close_to(Tensor::of(DType::i32, {1}, std::vector{INT32_MIN})));
}

TEST(Ops, MatMulOfVectors) {
  const Tensor vector = floats({2}, {1, 2});
  const Tensor matrix = floats({2, 2}, {1, 2, 3, 4});
  const std::string rest = " => (float y) { y = MatMul(a, b) }";
  EXPECT_THAT(run({"(float[2] a, float[2,2] b)" + rest}, {vector, matrix}),
              is_close_to(floats({2}, {7, 10})));
  EXPECT_THAT(run({"(float[2,2] a, float[2] b)" + rest}, {matrix, vector}),
              is_close_to(floats({2}, {5, 11})));
  EXPECT_THAT(run({"(float[2] a, float[2] b)" + rest}, {vector, vector}),
              is_close_to(floats({}, {5})));
}

TEST(Ops, GroupedDilatedConvWithBias) {
  const TextModel text{
      R"((float[1,2,3] x) => (float y) <float[2,1,2] w = {1, 10, 2, 20}, float[2] b = {100, 200}> {
      y = Conv<group = 2, dilations = [2], pads = [1, 0]>(x, w, b) })"};
  EXPECT_THAT(run(text, {floats({1, 2, 3}, {1, 2, 3, 4, 5, 6})}),
              is_close_to(floats({1, 2, 2}, {120, 131, 300, 328})));
}

TEST(Ops, CeilModeCountsPaddingButNotOverhang) {
  const TextModel text{
      R"((float[1,1,4] x) => (float y) { y = AveragePool<kernel_shape = [3], strides = [2],
      pads = [1, 1], ceil_mode = 1, count_include_pad = 1>(x) })"};
  EXPECT_THAT(run(text, {floats({1, 1, 4}, {3, 3, 3, 3})}),
              is_close_to(floats({1, 1, 3}, {2, 3, 1.5})));
}

TEST(Ops, CeilModeDropsAWindowThatStartsInThePadding) {
  const TextModel text{R"((float[1,1,3] x) => (float y) {
      y = MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x) })"};
  EXPECT_THAT(run(text, {floats({1, 1, 3}, {-1, -3, -2})}),
              is_close_to(floats({1, 1, 2}, {-1, -2})));
}

TEST(Ops, NegativePadsCropFirst) {
  const TextModel text{
      R"((float[1,4] x) => (float y) <int64[2] p = {-1, 2}, float v = {0}, int64[1] a = {-1}> {
      y = Pad<mode = "wrap">(x, p, v, a) })",
      19};
  EXPECT_THAT(ops_of(text), ElementsAre("slice", "pad"));
  EXPECT_THAT(run(text, {floats({1, 4}, {1, 2, 3, 4})}),
              is_close_to(floats({1, 5}, {2, 3, 4, 2, 3})));
}

TEST(Ops, SplitMakesItsLastPartSmaller) {
  EXPECT_THAT(run({"(float[5] x) => (float b) { a, b = Split<num_outputs = 2>(x) }", 18},
                  {floats({5}, {1, 2, 3, 4, 5})}),
              is_close_to(floats({2}, {4, 5})));
}

TEST(Ops, SliceTakesExtremeBounds) {
  const TextModel text{R"((float[3] x) => (float y) <int64[1] s = {9223372036854775807},
      int64[1] e = {-9223372036854775808}, int64[1] a = {0}, int64[1] t = {-2}> { y = Slice(x, s, e, a, t) })"};
  EXPECT_THAT(run(text, {floats({3}, {1, 2, 3})}), is_close_to(floats({2}, {3, 1})));
}

TEST(Ops, ResizeAlongChosenAxes) {
  const auto resized = [](const std::string& attributes) {
    return run({"(float[1,4] x) => (float y) <float[0] none = {}, int64[1] sizes = {2}> { y = "
                "Resize<axes = [1], "
                R"(mode = "linear", )" +
                    attributes + ">(x, none, none, sizes) }",
                18},
               {floats({1, 4}, {0, 8, 16, 24})});
  };
  EXPECT_THAT(resized("antialias = 0"), is_close_to(floats({1, 2}, {4, 20})));
  EXPECT_THAT(resized("antialias = 1"), is_close_to(floats({1, 2}, {5, 19})));
  EXPECT_THAT(resized(R"(coordinate_transformation_mode = "align_corners")"),
              is_close_to(floats({1, 2}, {0, 24})));
}

TEST(Ops, LogSumExpDoesNotOverflow) {
  const TextModel text{
      "(float[2,2] x) => (float y) <int64[1] a = {1}> { y = ReduceLogSumExp<keepdims = 0>(x, a) }",
      18};
  EXPECT_THAT(run(text, {floats({2, 2}, {1000, 1000, -INFINITY, -INFINITY})}),
              is_close_to(floats({2}, {1000.6931, -INFINITY}), 1e-6));
}

TEST(Ops, CumSum) {
  const auto summed = [](const std::string& attributes) {
    return run({"(float[5] x) => (float y) <int64 a = {0}> { y = CumSum" + attributes + "(x, a) }"},
               {floats({5}, {1, 2, 3, 4, 5})});
  };
  EXPECT_THAT(summed(""), is_close_to(floats({5}, {1, 3, 6, 10, 15})));
  EXPECT_THAT(summed("<exclusive = 1, reverse = 1>"), is_close_to(floats({5}, {14, 12, 9, 5, 0})));
}

TEST(Ops, IntegerDivisionNeverTraps) {
  const auto integers = [](const std::vector<int64_t>& values) {
    return Tensor::of(DType::i64, {3}, values);
  };
  EXPECT_THAT(run({"(int64[3] a, int64[3] b) => (int64 y) { y = Div(a, b) }"},
                  {integers({-7, 1, INT64_MIN}), integers({2, 0, -1})}),
              is_close_to(integers({-3, 0, INT64_MIN})));
}

TEST(Ops, GatherOfOneConstantIndexIsAView) {
  const TextModel text{
      "(float[2,3] x) => (float y) <int64 i = {-1}> { y = Gather<axis = 1>(x, i) }"};
  EXPECT_THAT(ops_of(text), ElementsAre("slice", "reshape"));
  EXPECT_THAT(run(text, {floats({2, 3}, {1, 2, 3, 4, 5, 6})}), is_close_to(floats({2}, {3, 6})));
}

TEST(Ops, EmptyTensorsLeaveNoNodes) {
  const TextModel text{
      R"((float[2,0] x, float[0,2] w, float[2,2] z) => (float y) <int64[1] a = {1}> {
      r = Relu(x)  m = MatMul(r, w)  s = ReduceSum(r, a)  t = Add(m, s)  y = Concat<axis = 1>(r, t, x) })"};
  EXPECT_THAT(ops_of(text), IsEmpty());
  EXPECT_THAT(run(text, {floats({2, 0}, {}), floats({0, 2}, {}), floats({2, 2}, {1, 2, 3, 4})}),
              is_close_to(floats({2, 2}, {0, 0, 0, 0})));
}

TEST(Folding, ShapeArithmeticLeavesOneReshape) {
  const TextModel text{R"((float[N,3,4] x) => (float y) <int64 zero = {0}, int64[1] first = {0}> {
      shape = Shape(x)  n = Gather(shape, zero)  rows = Unsqueeze(n, first)
      all = ReduceProd(shape)  columns = Div(all, rows)
      target = Concat<axis = 0>(rows, columns)  y = Reshape(x, target) })",
                       17,
                       {.batch = 5}};
  EXPECT_THAT(ops_of(text), ElementsAre("reshape"));
  EXPECT_THAT(run(text, {Tensor(DType::f32, {5, 3, 4})}).shape(), ElementsAre(5, 12));
}

TEST(Folding, IfKeepsOnlyTheBranchThatIsTaken) {
  // The If is listed before the Neg that its branch reads.
  const auto branching = [](int64_t batch) {
    return TextModel{R"((float[N] x) => (float y) <int64 one = {1}> {
        n = Size(x)  single = Equal(n, one)
        y = If<then_branch = a () => (float z) { z = Relu(minus) },
               else_branch = b () => (float z) { z = Exp(x) }>(single)
        minus = Neg(x) })",
                     17,
                     {.batch = batch}};
  };
  EXPECT_THAT(ops_of(branching(1)), ElementsAre("neg", "relu"));
  EXPECT_THAT(ops_of(branching(2)), ElementsAre("exp"));
}

TEST(Folding, ALargeTransposeIsLeftOnlyToAMatmul) {
  const auto with_weights = [](const std::string& nodes) {
    return TextModel{
        R"((float[1,256] x) => (float y) <float a = {0}, float b = {65536}, float c = {1},
        int64[2] s = {256, 256}> { flat = Range(a, b, c)  w = Reshape(flat, s) )" +
        nodes + "}"};
  };
  const TextModel gemm = with_weights("y = Gemm<transB = 1>(x, w)");
  const TextModel scaled = with_weights("t = Transpose(w)  u = Mul(t, c)  y = MatMul(x, u)");
  EXPECT_THAT(ops_of(gemm), ElementsAre("transpose", "matmul"));
  EXPECT_THAT(ops_of(scaled), ElementsAre("matmul"));
  EXPECT_THAT(ops_of(with_weights("t = Transpose(w)  y = Add(x, t)")), ElementsAre("add"));
  const Tensor x = seeded_tensor(DType::f32, {1, 256}, 1);
  EXPECT_THAT(run(gemm, {x}), is_close_to(run(scaled, {x})));
}

}  // namespace
}  // namespace perfdiff::testing
