// The readers of tables, and TensorRT's and TFLite's importers.

#include "collector/import/table/numbers.h"
#include "collector/import/table/table.h"
#include "tests/collector/import/table_support.h"

namespace perfdiff::importers::table_tests {
namespace {

TEST(TableNumbers, AreReadInAnyLocale) {
  for (const char* cell : {"29258.49", "29,258.49", "29.258,49", "29 258,49", "2.925849e+04"})
    EXPECT_EQ(table::number_in(cell), 29258.49) << cell;
  EXPECT_EQ(table::number_in("0,080"), 0.08);
  EXPECT_EQ(table::number_in("919,138"), 919138);
  EXPECT_EQ(table::number_in("919,138", ','), 919.138);
  EXPECT_EQ(table::number_in("4.317%"), 4.317);
  for (const char* cell : {"", "-", "nan", "1_NCHW1c", "1.2.3", "15:24:44.17", "1e999"})
    EXPECT_EQ(table::number_in(cell), std::nullopt) << cell;
}

table::Table only_table(std::string_view text) {
  return table::tables_in(text, {.time = "time", .others = {"name"}}).at(0);
}

TEST(Tables, ReadAlikeHoweverTheyWereSaved) {
  for (const char* text : {
           "Time (ms),Name\n1.250,\"f<a, b>\"\n0.5,g\n",
           "Time (ms),Calls,Share,Name\nms,n,%,text\n1.25,1,71,\"f<a, b>\"\n0.5,1,29,g",
           "My run\r\n\r\nTIME_MS;NAME;\r\n1,250;f<a, b>;\r\n;;\r\n0,5;g;\r\n",
           "\"time (us)\"\t\"name\"\r\"1,250\"\t\"f<a, b>\"\r\"500.0\"\t\"g\"",
           "| Time (s) | Name |\n|---|---|\n| 0.00125 | f<a, b> |\n| 5e-4 | g |\n",
           ("[10:00:01] [I] Time (ns)    Name\n[10:00:01] [I] ---------  -------\n"
            "[10:00:02] [I] 1,250,000  f<a, b>\nA stray line\n[10:00:02] [I]   500,000  g\n"),
       }) {
    SCOPED_TRACE(text);
    const table::Table found = only_table(text);
    ASSERT_EQ(found.rows.size(), 2);
    EXPECT_EQ(found.text(found.rows[0], "name"), "f<a, b>");
    EXPECT_DOUBLE_EQ(found.rows[0].us, 1250);
    EXPECT_DOUBLE_EQ(found.rows[1].us, 500);
    EXPECT_EQ(found.broken_rows, 0);
  }
}

TEST(Tables, CountARowThatIsCutOff) {
  for (const char* text : {"Time,Name\n1,f\n2", "Time,Name\n2,\n1,f", "Time,Name\n1,f\n2,\"g<a,"}) {
    EXPECT_EQ(only_table(text).rows.size(), 1);
    EXPECT_EQ(only_table(text).broken_rows, 1);
  }
}

TEST(Tables, NameTheLineOfABadTime) {
  EXPECT_THAT(message_of([] { only_table("Time,Calls,Name\n1,1,f\nn/a,1,g\n"); }),
              has_all("\"n/a\"", "line 3"));
  EXPECT_THAT(message_of([] { only_table("Time,Name\n-4,f\n"); }), has_all("\"-4\"", "line 2"));
}

constexpr const char* engine_profile = R"json([
  { "count" : 4 }
, { "name" : "Reformatting CopyNode for Input Tensor 0 to Conv_2", "averageMs" : 0.01 }
, { "name" : "w + QuantizeLinear_1 + /stem/Conv_2 + PWN(PWN(Sigmoid_3), Mul_4)",
    "timeMs" : 0.8, "averageMs" : 0.2, "medianMs" : 0.1 }
, { "name" : "Gemm_5 + (Unnamed Layer* 9) [ElementWise]", "averageMs" : 0.04 }
, { "name" : "__myl_MaxrSubExpSumDivMul_myl0_1", "averageMs" : 0 }
])json";

constexpr const char* engine_layers = R"json({"Layers": [
{"Name": "Reformatting CopyNode for Input Tensor 0 to Conv_2", "LayerType": "Reformat",
 "Inputs": [{"Dimensions": [2,8,9,9], "Format/Datatype": "Row major linear FP32"}],
 "Outputs": [{"Dimensions": [2,8,9,9], "Format/Datatype": "Channel major Int8 format"}]},
{"Name": "w + QuantizeLinear_1 + /stem/Conv_2 + PWN(PWN(Sigmoid_3), Mul_4)",
 "LayerType": "CaskConvolution", "Kernel": [3,3], "PrePadding": [0,0], "PostPadding": [1,1],
 "Stride": [2,2], "OutMaps": 16, "Groups": 2, "Weights": {"Type": "Int8", "Count": 576},
 "Inputs": [{"Dimensions": [2,8,9,9],
             "Format/Datatype": "Four wide channel vectorized row major Int8 format"}],
 "Outputs": [{"Dimensions": [2,16,4,4], "Format/Datatype": "Half"}], "TacticName": "sm80_fprop"},
{"Name": "Gemm_5 + (Unnamed Layer* 9) [ElementWise]", "LayerType": "CaskGemmConvolution",
 "Kernel": [1,1], "OutMaps": 10, "Weights": {"Type": "Half", "Count": 2560},
 "Inputs": [{"Dimensions": [2,256,1,1]}], "Outputs": [{"Dimensions": [2,10,1,1]}]},
{"Name": "__myl_MaxrSubExpSumDivMul_myl0_1", "LayerType": "kgen",
 "Metadata": "[ONNX Layer: /head/Mul]\u001f[ONNX Layer: /head/Softmax]",
 "Inputs": [{"Dimensions": [-1,10], "Datatype": "BFloat16"}], "Outputs": []}]})json";

TEST(TensorRt, TellsWhatItCanFromNamesAlone) {
  const Profile profile = read_text(tensorrt_profile, engine_profile);
  EXPECT_THAT(times_us(profile), ElementsAre(10, 200, 40, 0));
  EXPECT_THAT(kinds_of(profile),
              ElementsAre(OpKind::reorder, OpKind::conv, OpKind::matmul, OpKind::other));
  EXPECT_THAT(profile.ops[0].sources, IsEmpty());
  EXPECT_THAT(source_types(profile.ops[1]), ElementsAre("Conv", "Sigmoid", "Mul"));
  EXPECT_EQ(profile.ops[1].scope, "stem");
  EXPECT_THAT(losses_of(profile), HasSubstr("--exportLayerInfo"));
}

TEST(TensorRt, TakesShapesTypesAndTacticsFromTheLayerInfo) {
  Profile profile = read_text(tensorrt_profile, engine_profile);
  ASSERT_TRUE(add_text(tensorrt_layer_info, profile, engine_layers));
  EXPECT_THAT(kinds_of(profile),
              ElementsAre(OpKind::convert, OpKind::conv, OpKind::matmul, OpKind::softmax));
  const Op& conv = profile.ops[1];
  EXPECT_EQ(conv.inputs.at(0).dtype, "i8");
  EXPECT_EQ(conv.inputs.at(0).layout, "blocked");
  EXPECT_THAT(conv.inputs.at(1).shape, ElementsAre(16, 4, 3, 3));
  EXPECT_EQ(conv.outputs.at(0).dtype, "f16");
  EXPECT_EQ(conv.attributes.at("pads"), "0,0,1,1");
  EXPECT_EQ(conv.attributes.at("group"), "2");
  EXPECT_EQ(conv.flops, 2 * (2 * 16 * 4 * 4) * (4 * 3 * 3));
  EXPECT_EQ(profile.launches[0].choices[1].implementation, "sm80_fprop");
  EXPECT_THAT(profile.ops[2].inputs.at(0).shape, ElementsAre(2, 256));
  EXPECT_THAT(profile.ops[2].inputs.at(1).shape, ElementsAre(256, 10));
  EXPECT_THAT(profile.ops[3].inputs.at(0).shape, IsEmpty());
  EXPECT_EQ(profile.ops[3].inputs.at(0).dtype, "bf16");
  EXPECT_THAT(profile.losses, IsEmpty());
}

TEST(TensorRt, ReadsDimensionsThatAScriptSavedAgainAsFloats) {
  std::string layers = engine_layers;
  const std::string whole = "[2,16,4,4]";
  layers.replace(layers.find(whole), whole.size(), "[2.0,16.0,4.0,4.0]");
  Profile profile = read_text(tensorrt_profile, engine_profile);
  ASSERT_TRUE(add_text(tensorrt_layer_info, profile, layers));
  EXPECT_THAT(profile.ops[1].outputs.at(0).shape, ElementsAre(2, 16, 4, 4));
}

TEST(TensorRt, RefusesAnotherEnginesLayers) {
  Profile profile = read_text(tensorrt_profile, engine_profile);
  EXPECT_FALSE(add_text(tensorrt_layer_info, profile, R"({"Layers": ["Conv_2"]})"));
}

TEST(TensorRt, TakesTheCallsLengthFromTheTimes) {
  Profile profile = read_text(tensorrt_profile, engine_profile);
  EXPECT_EQ(total_us(profile), 250);
  ASSERT_TRUE(add_text(tensorrt_times, profile, R"([{"computeMs": 0.2}, {"computeMs": 0.22}])"));
  EXPECT_EQ(total_us(profile), 210);
}

TEST(TensorRt, SaysThatAProfileIsCutOff) {
  EXPECT_THAT(error_of(tensorrt_profile, std::string(engine_profile, 200)), HasSubstr("cut off"));
}

TEST(TensorRt, ReadsTheTableInALogOfEitherLayout) {
  const std::string head = R"([01/02/2025-10:00:00] [I] Selected Device: NVIDIA L4
[01/02/2025-10:00:09] [I] GPU Compute Time: min = 0.3 ms, max = 0.4 ms, mean = 0.35 ms
[01/02/2025-10:00:09] [I] === Profile (100 iterations ) ===
)";
  for (const char* rows : {
           R"([01/02/2025-10:00:09] [I]    Time(ms)     Avg.(ms)   Median(ms)   Time(%)   Layer
[01/02/2025-10:00:09] [I]       30.00       0.3000       0.2900      75.0   Conv_0 + Relu_1
[01/02/2025-10:00:09] [I]       10.00       0.1000       0.1000      25.0   MaxPool_2
[01/02/2025-10:00:09] [I]       40.00       0.4000       0.3900     100.0   Total
&&&& PASSED TensorRT.trtexec)",
           R"([01/02/2025-10:00:09] [I]            Layer   Time (ms)   Avg. Time (ms)   Time %
[01/02/2025-10:00:09] [I]  Conv_0 + Relu_1       30.00           0.3000     75.0
[01/02/2025-10:00:09] [I]        MaxPool_2       10.00           0.1000     25.0
[01/02/2025-10:00:09] [I]            Total       40.00           0.4000    100.0)"}) {
    const Profile profile = read_text(tensorrt_log, head + rows);
    EXPECT_THAT(times_us(profile), ElementsAre(300, 100));
    EXPECT_THAT(kinds_of(profile), ElementsAre(OpKind::conv, OpKind::pool));
    EXPECT_EQ(total_us(profile), 350);
    EXPECT_EQ(profile.environment.gpu.value().name, "NVIDIA L4");
  }
}

std::string lite_log(const std::string& blank) {
  std::string log = R"(INFO: Num threads: [4]
INFO: Inference timings in us: Init: 90, First inference: 9000, Warmup (avg): 3e3, Inference (avg): 2.1e+03
INFO: Profiling Info for Benchmark Initialization:
====== Run Order ======
~[node type]~[first]~[avg ms]~[%]~[cdf%]~[mem KB]~[times called]~[Name]
~AllocateTensors~0.3~0.3~100%~100%~0~1~AllocateTensors/0

INFO: Operator-wise Profiling Info for Regular Benchmark Runs:
====== Run Order ======
~[node type]~[first]~[avg ms]~[%]~[cdf%]~[mem KB]~[times called]~[Name]
~DEPTHWISE_CONV_2D~0.6~0.500~25%~25%~0~1~[net/dw/Relu6;net/dw/depthwise]:0
~Convolution (NHWC, QC8) GEMM~0.3~0.250~50%~75%~0~4~Delegate/Convolution (NHWC, QC8) GEMM:0
~TfLiteGpuDelegateV2~0.5~0.500~25%~100%~0~1~[boxes, scores]:7

====== Top by Computation Time ======
~[node type]~[first]~[avg ms]~[%]~[cdf%]~[mem KB]~[times called]~[Name]
~DEPTHWISE_CONV_2D~0.6~0.500~25%~25%~0~1~[net/dw/Relu6;net/dw/depthwise]:0
)";
  for (size_t at = 0; (at = log.find('~')) != std::string::npos;) log.replace(at, 1, blank);
  return log;
}

TEST(Tflite, ReadsTheRunsTableWithTabsOrSpaces) {
  for (const char* blank : {"\t", " \t  ", " ", "    "}) {
    const Profile profile = read_text(tflite_log, lite_log(blank));
    ASSERT_THAT(times_us(profile), ElementsAre(500, 1000, 500));
    EXPECT_EQ(total_us(profile), 2100);
    EXPECT_EQ(profile.launches[0].first_call.value().span.duration_ns, 9'000'000);
    EXPECT_EQ(profile.environment.threads, 4);
    EXPECT_THAT(source_types(profile.ops[0]), ElementsAre("Conv", "Clip"));
    EXPECT_EQ(profile.ops[1].provider, "XNNPACK");
    EXPECT_EQ(profile.ops[1].inputs.at(0).dtype, "i8");
    EXPECT_EQ(profile.ops[2].name, "[boxes, scores]:7");
    EXPECT_EQ(profile.ops[2].device, "GPU");
    EXPECT_THAT(profile.losses, IsEmpty());
  }
}

TEST(Tflite, ReadsCsvWhoseTextHasCommas) {
  const Profile profile = read_text(tflite_log, R"(====== Run Order ======
node type, start, first, avg_ms, %, cdf%, mem KB, times called, name
Fully Connected (NC, F32) GEMM, 0, 0.2, 0.125, 100%, 100%, 0, 1, [a, b]:3
)");
  ASSERT_THAT(times_us(profile), ElementsAre(125));
  EXPECT_EQ(profile.ops[0].name, "[a, b]:3");
  EXPECT_EQ(profile.ops[0].kind, OpKind::matmul);
}

TEST(Tflite, PutsADelegatesOwnNodesInPlaceOfItsPartition) {
  const Profile profile = read_text(tflite_log, R"(count=3 first=700 curr=400 avg=500
====== Run Order ======
node type, avg_ms, %, name
TfLiteXNNPackDelegate, 0.3, 75%, [logits]:9
SOFTMAX, 0.1, 25%, [scores]:8

Delegate internal:
====== Run Order ======
node type, avg_ms, %, name
Add (ND), 0.28, 100%, Delegate/Add (ND):0
)");
  EXPECT_THAT(times_us(profile), ElementsAre(280, 100));
  EXPECT_EQ(profile.launches[0].first_call.value().span.duration_ns, 700'000);
}

TEST(Tflite, SaysThatALogIsCutOff) {
  const std::string log = lite_log("\t");
  for (const char* end : {"INFO: Operator-wise", "TfLiteGpu"})
    EXPECT_THAT(error_of(tflite_log, log.substr(0, log.find(end))), HasSubstr("cut off"));
}

}  // namespace
}  // namespace perfdiff::importers::table_tests
