#include "compiler_core/model/zoo/zoo.h"

#include <gmock/gmock.h>
#include <onnx/onnx_pb.h>

#include <cmath>
#include <cstring>
#include <set>

#include "compiler_core/model/error.h"
#include "compiler_core/model/interpreter/interpreter.h"
#include "compiler_core/model/load.h"
#include "compiler_core/model/seeded.h"
#include "tests/support/scratch_folder.h"

namespace perfdiff::model {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Lt;
using ::testing::ThrowsMessage;

int64_t trained_parameters(const std::string& location) {
  const auto model = build_zoo_model(location);
  int64_t count = 0;
  for (const onnx::TensorProto& tensor : model->graph().initializer()) {
    if (tensor.name().ends_with(".weight") || tensor.name().ends_with(".bias")) {
      count += std::ssize(tensor.raw_data()) / 4;
    }
  }
  return count;
}

std::vector<std::string> node_names(const std::string& location) {
  const auto model = build_zoo_model(location);
  std::vector<std::string> names;
  for (const onnx::NodeProto& node : model->graph().node()) names.push_back(node.name());
  return names;
}

std::vector<Shape> output_shapes(const std::string& location, int64_t batch = 1) {
  const Graph graph = load_model(location, {.batch = batch}).graph;
  std::vector<Shape> shapes;
  shapes.reserve(graph.outputs.size());
  for (const ValueId output : graph.outputs) shapes.push_back(graph.values[output].shape);
  return shapes;
}

std::vector<int64_t> pads_of(const std::string& location) {
  return load_model(location, {}).graph.nodes.front().integers("pads");
}

std::string bytes_of(const std::string& location) {
  return build_zoo_model(location)->SerializeAsString();
}

TEST(Zoo, HasThePublishedParameterCounts) {
  EXPECT_EQ(trained_parameters("zoo:resnet18"), 11'689'512);
  EXPECT_EQ(trained_parameters("zoo:resnet50"), 25'557'032);
  EXPECT_EQ(trained_parameters("zoo:vgg16"), 138'357'544);
  EXPECT_EQ(trained_parameters("zoo:mobilenet_v2"), 3'504'872);
  EXPECT_EQ(trained_parameters("zoo:efficientnet_b0"), 5'288'548);
  EXPECT_EQ(trained_parameters("zoo:efficientnet_b4"), 19'341'616);
  EXPECT_EQ(trained_parameters("zoo:yolov3"), 61'949'149);
  // Less the tables of 30,522 words and 2 token types.
  EXPECT_EQ(trained_parameters("zoo:bert_tiny(sequence=512)"), 4'385'920 - (30'522 + 2) * 128);
}

TEST(Zoo, NamesNodesAsPyTorchDoes) {
  const std::vector<std::string> names = node_names("zoo:resnet18");
  EXPECT_THAT(names, Contains("/layer1/layer1.0/conv1/Conv"));
  EXPECT_THAT(names, Contains("/layer1/layer1.0/relu/Relu_1"));
  EXPECT_THAT(names, Contains("/layer2/layer2.0/downsample/downsample.1/BatchNormalization"));
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST(Zoo, EveryModelLoadsAtASmallSizeWithAnyBatch) {
  for (const ZooEntry& entry : zoo_entries()) {
    const bool has_size = entry.parameters.find("size=") != std::string::npos;
    const std::string location = "zoo:" + entry.name + (has_size ? "(size=32)" : "");
    EXPECT_EQ(output_shapes(location, 3).front().front(), 3) << location;
  }
}

TEST(Zoo, OutputsFollowTheParameters) {
  EXPECT_THAT(output_shapes("zoo:yolov3(size=64x96, classes=1)"),
              ElementsAre(Shape{1, 18, 2, 3}, Shape{1, 18, 4, 6}, Shape{1, 18, 8, 12}));
  EXPECT_THAT(output_shapes("zoo:bert_tiny(sequence=5)", 2),
              ElementsAre(Shape{2, 5, 128}, Shape{2, 128}));
  EXPECT_THAT(output_shapes("zoo:conv2d(in=3, out=8, size=20, kernel=3, dilation=2, pad=0)"),
              ElementsAre(Shape{1, 8, 16, 16}));
  EXPECT_THAT(output_shapes("zoo:depthwise(channels=4, multiplier=2, size=9, stride=2)"),
              ElementsAre(Shape{1, 8, 5, 5}));
}

TEST(Zoo, ReadsEveryFormOfPadding) {
  EXPECT_THAT(pads_of("zoo:conv2d(kernel=1x7)"), ElementsAre(0, 3, 0, 3));
  EXPECT_THAT(pads_of("zoo:conv2d(pad=2)"), ElementsAre(2, 2, 2, 2));
  EXPECT_THAT(pads_of("zoo:conv2d(pad=(1, 2))"), ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(pads_of("zoo:conv2d(pad=0x1x2x3)"), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(pads_of("zoo:conv2d(pad=same, stride=2, size=8x9)"), ElementsAre(0, 1, 1, 1));
}

TEST(Zoo, ExpressesAnyTwoDimensionalLayer) {
  const std::string window = "size=9x20, kernel=2x5, stride=1x3, dilation=2x1, pad=0x1x2x3)";
  EXPECT_THAT(output_shapes("zoo:conv2d(in=6, out=9, groups=3, " + window),
              ElementsAre(Shape{1, 9, 9, 7}));
  EXPECT_THAT(output_shapes("zoo:depthwise(channels=5, " + window), ElementsAre(Shape{1, 5, 9, 7}));
}

TEST(Zoo, RepeatsCapTheBlocksOfAStage) {
  const std::vector<std::string> names = node_names("zoo:efficientnet_b0(repeats=2)");
  EXPECT_THAT(names, Contains(HasSubstr("features.6.1/")));
  EXPECT_THAT(names, Not(Contains(HasSubstr("features.6.2/"))));
  EXPECT_THAT(names, Not(Contains(HasSubstr("features.7.1/"))));
}

TEST(Zoo, WeightsCanBeMadeSubnormal) {
  const Graph graph = load_model("zoo:conv2d(in=2, out=2, weight_scale=1e-39)", {}).graph;
  for (const float weight : graph.values[graph.nodes[0].inputs[1]].constant->elements<float>()) {
    EXPECT_EQ(std::fpclassify(weight), FP_SUBNORMAL);
  }
}

TEST(Zoo, EfficientNetB4PadsAsTensorFlowDoes) {
  const Graph graph = load_model("zoo:efficientnet_b4", {}).graph;
  std::vector<std::pair<int64_t, int64_t>> before_and_after;
  for (const Node& node : graph.nodes) {
    if (node.op != Op::pad) continue;
    before_and_after.emplace_back(node.integers("pads")[2], node.integers("pads")[6]);
  }
  using Pair = std::pair<int64_t, int64_t>;
  EXPECT_THAT(before_and_after,
              ElementsAre(Pair(0, 1), Pair(0, 1), Pair(2, 2), Pair(0, 1), Pair(1, 2)));
}

TEST(Zoo, IgnoresSpacesLetterCaseAndQuotes) {
  EXPECT_EQ(bytes_of("ZOO: Conv2D ( In = 4 ,out=4, KERNEL=[3, 1], activation='ReLU', bias=No, ) "),
            bytes_of("zoo:conv2d(in=4,out=4,kernel=3x1,activation=relu,bias=false)"));
  EXPECT_EQ(bytes_of("zoo:softmax()"), bytes_of("zoo:softmax"));
  EXPECT_EQ(zoo_model_name("zoo:ResNet18(size=64)"), "resnet18");
}

// Stored runs and exported files are only comparable while these stay the same.
TEST(Zoo, WeightsAreTheSameOnEveryHost) {
  const auto model = build_zoo_model("zoo:dense(in=4, out=1, bias=false)");
  std::vector<float> weights(4);
  std::memcpy(weights.data(), model->graph().initializer(0).raw_data().data(), 16);
  EXPECT_THAT(weights, ElementsAre(-0.5060228F, 0.838711F, -0.6927701F, -0.04996402F));
}

TEST(Zoo, ActivationsStayNearOneAndFollowTheInput) {
  for (const char* location : {"zoo:resnet18(size=16)", "zoo:mobilenet_v2(size=32)",
                               "zoo:efficientnet_b0(size=32)", "zoo:bert_tiny(sequence=8)"}) {
    const Graph graph = load_model(location, {.batch = 2}).graph;
    const Tensor input = seeded_tensor(DType::f32, graph.values[graph.inputs[0]].shape, 1);
    const Tensor output = interpret(graph, {input}).front();
    const std::span<float> values = output.elements<float>();
    const size_t half = values.size() / 2;
    double power = 0;
    double difference = 0;
    for (size_t i = 0; i < half; ++i) {
      power += std::pow(values[i], 2) / half;
      difference += std::pow(values[i] - values[half + i], 2) / half;
    }
    EXPECT_THAT(std::sqrt(power), AllOf(Gt(0.1), Lt(10))) << location;
    EXPECT_GT(std::sqrt(difference / power), 0.05) << location;
  }
}

TEST(Zoo, BadLocationsNameTheFix) {
  const std::pair<const char*, const char*> cases[] = {
      {"zoo:resnet-18", "Did you mean zoo:resnet18?"},
      {"zoo:", "It has resnet18, "},
      {"zoo:resnet18(sise=64)", "Did you mean 'size'?"},
      {"zoo:resnet18(64)", "is not KEY=VALUE"},
      {"zoo:resnet18(size=64", "must end with ')'"},
      {"zoo:resnet18(size=64, size=32)", "given twice"},
      {"zoo:resnet18(size=0)", "whole numbers from 1"},
      {"zoo:resnet18(size=1.5)", "whole numbers from 1"},
      {"zoo:resnet18(size=99999999999999999999)", "whole numbers from 1"},
      {"zoo:resnet18(size=1000000)", "Use smaller values"},
      {"zoo:dense(in=1000000, out=1000000)", "Use smaller values"},
      {"zoo:vgg16(size=16)", "Use 32 or more"},
      {"zoo:yolov3(size=100)", "multiple of 32"},
      {"zoo:conv2d(groups=5)", "divides both in=64 and out=64"},
      {"zoo:conv2d(size=2, kernel=5, pad=0)", "Use a larger size"},
      {"zoo:conv2d(pad=1x2x3)", "TOPxLEFTxBOTTOMxRIGHT"},
      {"zoo:conv2d(pad=0 0 1 1)", "whole numbers from 0"},
      {"zoo:conv2d(bias=)", "Use one of false, true"},
      {"zoo:conv2d(activation=swish)", "silu"},
      {"zoo:dense(weight_scale=nan)", "Use a number from 0"},
      {"zoo:efficientnet_b0(repeats=0)", "whole numbers from 1"},
      {"zoo:pool(pad=3)", "less padding"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { build_zoo_model(entry.first); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(entry.first), HasSubstr(entry.second))));
  }
}

TEST(Zoo, ExportsTheModelThatItBuilds) {
  const testing::ScratchFolder folder;
  export_zoo_model("zoo:conv2d(in=2, out=2)", folder.path() / "conv.onnx");
  EXPECT_EQ(folder.read("conv.onnx"), bytes_of("zoo:conv2d(in=2, out=2)"));
  EXPECT_THROW(export_zoo_model("zoo:softmax", folder.path() / "missing/a.onnx"), InputError);
}

}  // namespace
}  // namespace perfdiff::model
