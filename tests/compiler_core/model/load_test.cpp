#include <gmock/gmock.h>
#include <onnx/onnx_pb.h>

#include <random>

#include "compiler_core/model/handover.h"
#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/model/onnx/import.h"
#include "compiler_core/model/onnx/proto.h"
#include "tests/compiler_core/model/node_cases/node_cases.h"
#include "tests/compiler_core/model/text_model.h"

namespace perfdiff::testing {
namespace {

using namespace model;
using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

TextModel relu_of(const std::string& inputs, DimensionBindings bindings = {}) {
  return {"(" + inputs + ") => (float y) { y = Relu(x) }", 17, std::move(bindings)};
}

std::string input_shapes(const LoadedModel& loaded) {
  std::string text;
  for (const ValueId id : loaded.graph.inputs)
    text += shape_text(loaded.graph.values[id].shape) + " ";
  return text + "batch " + std::to_string(loaded.batch);
}

std::string bound(const std::string& inputs, const DimensionBindings& bindings = {}) {
  return input_shapes(load(relu_of(inputs, bindings)));
}

TEST(Dimensions, TheBatchBindsLeadingSymbols) {
  EXPECT_EQ(bound("float[N,3] x"), "1x3 batch 1");
  EXPECT_EQ(bound("float[N,3] x, float[M,N] z", {.batch = 4}), "4x3 4x4 batch 4");
  EXPECT_EQ(bound("float[?,3] x, float[-1] z", {.batch = 4}), "4x3 4 batch 4");
  EXPECT_EQ(bound("float[-7,2] x", {.batch = 4}), "4x2 batch 4");
  EXPECT_EQ(bound("float[N,3] x", {.batch = 4, .named = {{"N", 2}}}), "2x3 batch 2");
}

TEST(Dimensions, ALeadingSymbolIsNotAlwaysTheBatch) {
  const DimensionBindings bindings{.batch = 2, .named = {{"tokens", 8}}};
  EXPECT_EQ(bound("float[tokens,batch,4] x", bindings), "8x2x4 batch 2");
  EXPECT_THAT(load_error(relu_of("float[N,tokens] x, float[tokens,tokens] mask")),
              HasSubstr("add `dim.tokens = SIZE` to the config"));
}

TEST(Dimensions, ASequenceThatLeadsIsNotABatch) {
  EXPECT_EQ(bound("float[64,1,4] x"), "64x1x4 batch 1");
  EXPECT_EQ(bound("float[64,2,4] x", {.batch = 2}), "64x2x4 batch 2");
  EXPECT_EQ(bound("float[64,4] x", {.batch = 1}), "64x4 batch 1");
  EXPECT_EQ(bound("float[tokens,1,4] x", {.named = {{"tokens", 64}}}), "64x1x4 batch 1");
  EXPECT_EQ(bound("float[tokens,4] x", {.named = {{"tokens", 64}}}), "64x4 batch 1");
}

TEST(Dimensions, AnUnboundOneSaysWhichLinesToAdd) {
  EXPECT_THAT(load_error(relu_of("float[N,height,?] x")),
              EndsWith("model.onnx: its inputs have no size for 'height', 'x_2'; "
                       "add `dim.height = SIZE` and `dim.x_2 = SIZE` to the config"));
  EXPECT_EQ(bound("float[N,height,?] x", {.named = {{"height", 5}, {"x_2", 6}}}), "1x5x6 batch 1");
}

TEST(Dimensions, NamesAreCheckedAgainstTheModel) {
  EXPECT_EQ(bound("float[N,Tokens] x", {.named = {{"tokens", 8}}}), "1x8 batch 1");
  EXPECT_THAT(load_error(relu_of("float[N,tokens] x", {.named = {{"token", 8}}})),
              HasSubstr("no dimension called 'token'; did you mean `dim.tokens`?"));
  EXPECT_THAT(load_error(relu_of("float[N,Ab,aB] x", {.named = {{"ab", 8}}})),
              HasSubstr("did you mean"));
  EXPECT_THAT(load_error(relu_of("float[N,ab] x", {.named = {{"ab", 8}, {"AB", 9}}})),
              HasSubstr("two sizes"));
  EXPECT_THAT(load_error(relu_of("float[2] x", {.named = {{"n", 8}}})),
              HasSubstr("remove `dim.n`"));
  EXPECT_THAT(load_error(relu_of("float[N] x", {.batch = 0})),
              HasSubstr("`batch = 0` is not a size"));
}

TEST(Dimensions, AFixedLeadingSizeIsTheBatchOnlyWhenPlainlySo) {
  EXPECT_EQ(bound("float[8,3,4,4] x"), "8x3x4x4 batch 8");
  EXPECT_EQ(bound("float[8,16] x"), "8x16 batch 8");
  EXPECT_EQ(bound("float[8] x"), "8 batch 1");
  EXPECT_EQ(bound("float[8] x", {.batch = 1}), "8 batch 1");
  EXPECT_EQ(load({"(float[3,4,4] x) => (float y) { y = Flatten<axis = 0>(x) }"}).batch, 1);
  EXPECT_THAT(load_error(relu_of("float[8,3,4,4] x", {.batch = 1})),
              HasSubstr("`batch = 1` cannot apply, because its first input has the fixed shape "
                        "8x3x4x4; remove `batch`, or export the model with a dynamic batch"));
}

TEST(Dimensions, ANodeThatRejectsThemNamesTheSettings) {
  EXPECT_THAT(
      load_error({"(float[N,4] x) => (float y) <int64[1] s = {4}> { y = Reshape(x, s) }",
                  17,
                  {.batch = 3}}),
      HasSubstr("3x4 cannot be reshaped to 4; check that the model can run with batch = 3"));
}

TEST(Load, ZooModelsComeInTheSameWay) {
  EXPECT_EQ(input_shapes(load_model("zoo:mobilenet_v2(size=32)", {.batch = 2})),
            "2x3x32x32 batch 2");
}

TEST(Load, AnInitializerListedAsAnInputNeedsNoData) {
  const Graph graph =
      load({"(float[1] w, float[1] x) => (float y) <float[1] w = {3}> { y = Mul(x, w) }"}).graph;
  EXPECT_THAT(interpret(graph, {floats({1}, {2})})[0], is_close_to(floats({1}, {6})));
}

TEST(Load, SortsNodes) {
  const Graph graph =
      load({"(float[1] x) => (float y) { y = Sub(b, a)  b = Abs(a)  a = Neg(x) }"}).graph;
  EXPECT_THAT(interpret(graph, {floats({1}, {2})})[0], is_close_to(floats({1}, {4})));
}

TEST(Load, OutputsCanBeInputsConstantsAndRepeats) {
  const Graph graph = load({"(float[1] x) => (float same, float w, float same) <float[1] w = {3}> "
                            "{ same = Identity(x) }"})
                          .graph;
  const Tensor x = floats({1}, {2});
  EXPECT_THAT(interpret(graph, {x}),
              ElementsAre(is_close_to(x), is_close_to(floats({1}, {3})), is_close_to(x)));
  EXPECT_EQ(graph.values[graph.inputs[0]].name, "x");
}

TEST(Provenance, EveryNodeOfTheFileIsKeptOrFoldedUnderAUniqueName) {
  const TextModel text{
      .graph = R"((float[1,2] x) => (float y) <float[2,2] w = {1, 2, 3, 4}, float[2] b = {1, 2}> {
          scaled = Mul(w, w)  unused = Exp(x)  h = Gemm<alpha = 2.0>(x, scaled, b)  r = Relu(h)  y = Identity(r) })",
      .edit = [](onnx::GraphProto& graph) {
        graph.mutable_node(2)->set_name("layer");
        graph.mutable_node(3)->set_name("layer");
        graph.mutable_node(4)->set_name("Mul_0");
      }};
  const Graph graph = load(text).graph;
  EXPECT_EQ(graph_text(graph),
            "input %0:f32[1x2]  # x\n"
            "%5:f32[1x2] = matmul(%0:f32[1x2], %3:f32[2x2] const)  # layer\n"
            "%7:f32[1x2] = mul(%5:f32[1x2], %6:f32[scalar] const)  # layer\n"
            "%8:f32[1x2] = add(%7:f32[1x2], %1:f32[2] const)  # layer\n"
            "%9:f32[1x2] = relu(%8:f32[1x2])  # layer_3\n"
            "output %9:f32[1x2]  # y\n");
  EXPECT_THAT(graph.folded, ElementsAre(Source{"Mul_1", "Mul"}, Source{"Exp_1", "Exp"},
                                        Source{"Mul_0", "Identity"}));
  EXPECT_FALSE(graph.values[2].constant) << "nothing reads w any more";
  EXPECT_THAT(readers_of(graph)[5], ElementsAre(1));
}

TextModel with_external_weights(const std::map<std::string, std::string>& entries) {
  return {.graph = "() => (float w) <float[2] w = {0, 0}> {}",
          .edit = [=](onnx::GraphProto& graph) {
            onnx::TensorProto& tensor = *graph.mutable_initializer(0);
            tensor.clear_float_data();
            tensor.set_data_location(onnx::TensorProto::EXTERNAL);
            for (const auto& [key, value] : entries) {
              auto* entry = tensor.add_external_data();
              entry->set_key(key);
              entry->set_value(value);
            }
          }};
}

TEST(ExternalData, IsReadBesideTheModel) {
  const ScratchFolder folder;
  const std::vector<float> values = {1, 2, 3, 4};
  folder.write("data/w.bin", {reinterpret_cast<const char*>(values.data()), 16});
  const auto weights = [&](const std::map<std::string, std::string>& entries) {
    return interpret(load(with_external_weights(entries), folder).graph, {})[0];
  };
  EXPECT_THAT(weights({{"location", "./data/w.bin"}}), is_close_to(floats({2}, {1, 2})));
  EXPECT_THAT(weights({{"location", "data/w.bin"}, {"offset", "4"}, {"length", "8"}}),
              is_close_to(floats({2}, {2, 3})));
}

TEST(ExternalData, FaultsAreNamed) {
  const ScratchFolder folder;
  const std::string inside = folder.write("w.bin", "12345678");
  const auto error = [&](const std::map<std::string, std::string>& entries) {
    return load_error(with_external_weights(entries), folder);
  };
  EXPECT_THAT(error({{"location", "gone.bin"}}),
              AllOf(HasSubstr("initializer 'w'"), HasSubstr("gone.bin: No such file")));
  EXPECT_THAT(error({{"location", "w.bin"}, {"offset", "4"}}),
              HasSubstr("too few for 8 at offset 4"));
  EXPECT_THAT(error({{"location", "w.bin"}, {"length", "4"}}), HasSubstr("shape 2 needs 8"));
  EXPECT_THAT(error({{"location", "w.bin"}, {"offset", "-4"}}), HasSubstr("the offset '-4'"));
  EXPECT_THAT(error({{"location", "a/../../w.bin"}}), HasSubstr("outside the model's folder"));
  EXPECT_THAT(error({{"location", inside}}), HasSubstr("outside the model's folder"));
  EXPECT_THAT(error({}), HasSubstr("no location"));
}

TEST(Folding, ManySmallConstantsAddUp) {
  const ScratchFolder folder;
  const importer::FileModel model = importer::read_model_file(
      folder.write("model.onnx", serialized({R"(() => (float y) <int64[1] s = {1000}> {
          a = ConstantOfShape(s)  b = Exp(a)  y = Neg(b) })"})));
  const auto error = [&](importer::FoldingBudget budget) {
    return error_of([&] { importer::import_model(model, {}, WeightBinding::bound, budget); });
  };
  EXPECT_EQ(error({12'000, 6'000}), "no error");
  EXPECT_THAT(error({10'000, 6'000}), AllOf(HasSubstr("(Neg)"), HasSubstr("this much memory")));
  EXPECT_THAT(error({12'000, 4'000}), AllOf(HasSubstr("(Neg)"), HasSubstr("this long")));
}

TEST(Folding, ALongChainOfFedWeightsFitsTheStack) {
  constexpr int length = 40'001;
  const TextModel text{
      .graph = "(float[2] v0) => (int32 y) <float[2] v0 = {1, 2}> { y = Cast<to = 6>(last) }",
      .edit = [](onnx::GraphProto& graph) {
        for (int at = 1; at <= length; ++at) {
          onnx::NodeProto& node = *graph.add_node();
          node.set_op_type("Neg");
          node.add_input("v" + std::to_string(at - 1));
          node.add_output(at == length ? "last" : "v" + std::to_string(at));
        }
      }};
  EXPECT_THAT(interpret(load(text).graph, {})[0].elements<int32_t>(), ElementsAre(-1, -2));
}

TEST(Handover, ALoopsOwnNamesMakeNoCycle) {
  const ScratchFolder folder;
  const std::string file = folder.write("model.onnx", serialized({R"(
      (int64 count, float[1] x) => (float y) { y = Loop<body = g (int64 i, bool go, float[1] y)
          => (bool go, float[1] next) { next = Neg(y) }>(count, , x) })"}));
  EXPECT_EQ(hand_over(file, {}).inputs.size(), 2);
}

TEST(Handover, ChecksTensorsOfTypesThatTheCompilerLacks) {
  const ScratchFolder folder;
  const auto error = [&](int type, size_t bytes) {
    const TextModel text{.graph = "() => (float w) <float[3] w = {}> {}", .edit = [&](auto& graph) {
                           graph.mutable_initializer(0)->set_data_type(type);
                           graph.mutable_initializer(0)->set_raw_data(std::string(bytes, 'a'));
                         }};
    return error_of([&] { hand_over(folder.write("model.onnx", serialized(text)), {}); });
  };
  constexpr int int4 = 22;
  EXPECT_EQ(error(onnx::TensorProto::FLOAT16, 6), "no error");
  EXPECT_EQ(error(int4, 2), "no error");
  EXPECT_EQ(error(99, 1), "no error") << "a later type is the runtime's to check";
  EXPECT_THAT(error(onnx::TensorProto::FLOAT16, 4), HasSubstr("shape 3 needs 6"));
  EXPECT_THAT(error(int4, 1), HasSubstr("shape 3 needs 2"));
}

TEST(Faults, OneMessageListsEveryUnsupportedOpBeforeAnyOtherFault) {
  EXPECT_THAT(load_error({R"((float16[N,unbound] x) => (float y) {
      a = NonZero(x)  b = TopK(a)  c = NonZero(missing)  y = com.example.Relu(c) })"}),
              EndsWith("model.onnx: the bundled compiler does not support NonZero (2 nodes), TopK "
                       "(1 node), com.example.Relu (1 node); try `runtime = onnxruntime`"));
}

struct Fault {
  std::string nodes;
  std::string message;
};

// Makes `y` from the inputs and constants below.
std::string fault_in(const std::string& nodes, int opset = 17) {
  return load_error(
      {R"((float[1,4,5,5] x, float[2,3] m, int64[2] ids, float[4,2,3,3] w) => (float y)
      <int64[1] zero = {0}, int64[1] two = {2}, int64[2] pair = {7, 7}, float[3] three = {1, 2, 3},
       int64[2] huge = {4294967296, 4294967296}, int64[2] large = {65536, 65536},
       int64[4] pads = {0, 3, 0, 0}, float none = {0}> {)" +
           nodes + "}",
       opset});
}

TEST(Faults, MalformedNodesAreNamed) {
  const std::vector<Fault> faults = {
      {"y = Relu(lost)", "no node, input or initializer gives 'lost'"},
      {"a = Relu(y)  y = Neg(a)", "cycle"},
      {"y = Relu(x)  y = Neg(x)", "'y' is defined twice"},
      {"y = Relu(x, x)", "has 2 inputs, and takes at most 1"},
      {"y = Add(x)", "input 2 is missing"},
      {"y = Add(x, m)", "shapes 1x4x5x5 and 2x3 do not broadcast"},
      {"y = Add(m, zero)", "different types, f32 and i64"},
      {"y = Where(m, m, m)", "condition is f32"},
      {"y = Elu<alpha = 1>(x)", "'alpha' has the wrong type"},
      {"y = Clip(m, three)", "needs a scalar"},
      {"y = PRelu(three, m)", "2x3 does not broadcast to 3"},
      {"y = Conv(x, w)", "with group = 1 do not fit"},
      {"y = Conv<group = 0>(x, w)", "with group = 0 do not fit"},
      {"y = Conv<group = 2>(x, w, three)", "bias must have shape 4, not 3"},
      {"y = Conv<group = 2, strides = [1]>(x, w)", "'strides' has 1 values, not 2"},
      {"y = Conv<group = 2, strides = [0, 1]>(x, w)", "'strides' has the value 0"},
      {"y = Conv<group = 2, dilations = [3, 3]>(x, w)", "window of 7 does not fit"},
      {"y = Conv<group = 2, kernel_shape = [2, 2]>(x, w)", "'kernel_shape' contradicts"},
      {"y = Conv(m, m)", "rank 3 or more"},
      {"y = MaxPool(x)", "no attribute 'kernel_shape'"},
      {"y = MaxPool<kernel_shape = [2, 2], pads = [2, 0, 0, 0]>(x)", "smaller than its kernel"},
      {"y = MatMul(m, m)", "2x3 and 2x3 cannot be multiplied"},
      {"y = MatMul(m, none)", "rank 0 has no axis"},
      {"y = Gemm(m, x)", "needs to be a matrix"},
      {"y = BatchNormalization(x, three, three, three, three)", "scale must have shape 4"},
      {"y = Softmax<axis = 4>(x)", "rank 4 has no axis 4"},
      {"y = Transpose<perm = [0, 0]>(m)", "axis 0 is given twice"},
      {"y = Transpose<perm = [0]>(m)", "'perm' has 1 axes"},
      {"y = Reshape(m, pair)", "2x3 cannot be reshaped to 7x7"},
      {"y = Reshape(m, three)", "'shape' input is f32"},
      {"y = Expand(none, huge)", "too large"},
      {"y = Squeeze(m, zero)", "axis 0 of shape 2x3 is not 1"},
      {"y = Concat<axis = 0>(x, m)", "cannot be joined"},
      {"y = Slice(m, zero, two, zero, zero)", "step of 0"},
      {"y, z = Split(m, pair)", "parts of 7,7 do not make up"},
      {"y = Gather(m, pair)", "index 7 is outside an axis of size 2"},
      {"y = Gather(m, m)", "indexes are f32"},
      {"y = GatherElements(m, ids)", "do not fit data"},
      {"y = GatherND(three, pair)", "do not fit data"},
      {"y = Pad(m, pair)", "'pads' has 2 values, not 4"},
      {"y = Resize(m, none, three)", "'scales' has 3 values, not 2"},
      {"y = DepthToSpace<blocksize = 3>(x)", "cannot be reshaped"},
      {"y = Range(none, none, none)", "never ends"},
  };
  for (const Fault& fault : faults) {
    EXPECT_THAT(fault_in(fault.nodes),
                AllOf(HasSubstr("model.onnx: node '"), HasSubstr(fault.message),
                      EndsWith("; export the model again")));
  }
}

TEST(Faults, UnsupportedUsesSuggestOnnxRuntime) {
  const std::vector<Fault> faults = {
      {"y = Reshape(m, ids)", "a 'shape' input that depends on run-time data"},
      {"p, y = MaxPool<kernel_shape = [2, 2]>(x)", "using output 2 of node 'MaxPool_0' (MaxPool)"},
      {"y = Cast<to = 10>(x)", "FLOAT16 tensors"},
      {"y = Cast<to = 99>(x)", "element type 99"},
      {"y = Cast<to = 11>(x)", "f64 at run time"},
      {"y = ReduceSum(ids)", "reduce_sum of i64 at run time"},
      {"y = Sqrt(ids)", "sqrt of i64"},
      {"y = Relu<future = 1>(x)", "the attribute 'future'"},
      {R"(y = Pad<mode = "reflect">(m, pads))", "reflect padding of 3 on an axis of size 3"},
      {"y = ConstantOfShape(large)", "a constant as large as 65536x65536"},
  };
  for (const Fault& fault : faults) {
    EXPECT_THAT(fault_in(fault.nodes),
                AllOf(HasSubstr(fault.message), EndsWith("; try `runtime = onnxruntime`")));
  }
}

TEST(Faults, AnOldOpsetLoadsUnlessAnOpHasChanged) {
  EXPECT_EQ(fault_in("y = Slice<starts = [1], ends = [2]>(m)", 9), "no error");
  EXPECT_THAT(fault_in("y = Add<broadcast = 1>(m, three)", 6),
              HasSubstr("opset 11 or later (it has 6)"));
}

TEST(Faults, BadTensorsAndInputsAreNamed) {
  EXPECT_THAT(load_error({"() => (float w) <float[3] w = {1, 2}> {}"}),
              HasSubstr("initializer 'w': it holds 2 values, but shape 3 needs 3"));
  EXPECT_THAT(
      load_error({.graph = "() => (float w) <float[3] w = {}> {}",
                  .edit = [](auto& graph) { graph.mutable_initializer(0)->set_raw_data("1234"); }}),
      HasSubstr("it holds 4 bytes, but shape 3 needs 12"));
  EXPECT_THAT(load_error(relu_of("float[] x")), HasSubstr("input 'x': it has no shape"));
  EXPECT_THAT(load_error(relu_of("float16[1] x")), HasSubstr("input 'x': the bundled compiler"));
  EXPECT_THAT(load_error({"(float[1] x) => () {}"}), HasSubstr("it has no outputs"));
}

TEST(Faults, NamesFromTheFileCannotControlATerminal) {
  EXPECT_THAT(
      load_error({.graph = "() => (float y) { y = Relu(x) }",
                  .edit = [](auto& graph) { graph.mutable_node(0)->set_name("\x1b[2J\xff"); }}),
      HasSubstr(R"(node '\x1b[2J\xff')"));
}

TEST(Faults, FilesThatAreNotModels) {
  const ScratchFolder folder;
  const auto error = [](const std::string& path) {
    return error_of([&] { load_model(path, {}); });
  };
  EXPECT_THAT(error(folder.path() / "gone.onnx"), HasSubstr("gone.onnx: cannot read it: No such"));
  EXPECT_THAT(error(folder.path()), HasSubstr("Is a directory"));
  EXPECT_THAT(error(folder.write("a.onnx", "")), HasSubstr("a.onnx: the file is empty"));
  EXPECT_THAT(error(folder.write("b.onnx", "<html>")),
              HasSubstr("b.onnx: it is not an ONNX model"));
  const std::string whole = serialized(relu_of("float[N,3] x"));
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(error(folder.write("c.onnx", whole.substr(0, size))), HasSubstr("cut short"))
        << size;
  }
}

// Whatever loads must be safe to run, as the kernels check nothing.
TEST(Faults, ADamagedModelIsRefusedOrRuns) {
  const std::string whole = serialized({R"((float[N,2,4,4] x) => (float y)
      <float[2,1,1,1] w = {1, 2}, int64[2] s = {-1, 4}, int64[4] p = {0, 1, 0, -1}, int64[2] i = {1, 0}> {
      c = Conv<group = 2, pads = [1, 0, 1, 0]>(x, w)  m = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(c)
      r = Reshape(m, s)  d = Pad(r, p)  t = Transpose<perm = [1, 0]>(d)  g = Gather<axis = 1>(t, i)
      y = Gemm(d, g) })"});
  const ScratchFolder folder;
  std::mt19937 random(1);
  int loaded = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random() % 8);
    const std::string error = error_of([&] {
      const Graph graph = load_model(folder.write("model.onnx", damaged), {}).graph;
      std::vector<Tensor> inputs;
      inputs.reserve(graph.inputs.size());
      for (const ValueId id : graph.inputs)
        inputs.emplace_back(graph.values[id].dtype, graph.values[id].shape);
      EXPECT_EQ(interpret(graph, inputs)[0].shape(), graph.values[graph.outputs[0]].shape);
      ++loaded;
    });
    EXPECT_THAT(error, AnyOf("no error", HasSubstr("model.onnx: ")));
  }
  EXPECT_GT(loaded, 0);
}

}  // namespace
}  // namespace perfdiff::testing
