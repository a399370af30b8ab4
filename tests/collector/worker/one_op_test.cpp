// An op's description must survive the trip through the zoo and the real compiler.

#include "rules/one_op.h"

#include <gmock/gmock.h>

#include "collector/worker/session.h"

namespace perfdiff::testing {
namespace {

using namespace ::testing;
using rules::OneOp;
using Kind = OneOp::Kind;

Profile compiled_alone(const std::string& model, const rules::Settings& settings) {
  const Config config = with_settings(load_config(model, {"cache=off"}), settings);
  Profile profile = worker::Session(config, {}, {}).description();
  profile.environment.config = config.keys;
  return profile;
}

const Op& lone_layer_in(const Profile& profile) {
  return profile.ops.at(
      std::ranges::find_if(profile.ops,
                           [](const Op& op) { return rules::one_op_of(op).has_value(); }) -
      profile.ops.begin());
}

TEST(OneOp, ComesBackFromItsOwnModelUnderTheNameThatForcesIt) {
  const std::vector<OneOp> ops = {
      {.batch = 2,
       .channels = 4,
       .filters = 6,
       .groups = 2,
       .size = {7, 9},
       .kernel = {1, 3},
       .strides = {2, 1},
       .dilations = {1, 2},
       .pads = {0, 1, 0, 2},
       .bias = true,
       .activation = "relu6"},
      {.kind = Kind::depthwise,
       .channels = 3,
       .filters = 6,
       .groups = 3,
       .size = {6, 6},
       .kernel = {3, 3},
       .strides = {2, 2},
       .pads = {0, 0, 1, 1},
       .activation = "silu"},
      {.kind = Kind::matmul,
       .batch = 2,
       .rows = 3,
       .channels = 4,
       .filters = 5,
       .bias = true,
       .activation = "gelu"},
      {.kind = Kind::dense, .batch = 3, .channels = 4, .filters = 5, .activation = "relu"},
      {.kind = Kind::max_pool, .channels = 2, .filters = 2, .size = {5, 5}, .kernel = {2, 2}},
      {.kind = Kind::average_pool, .size = {5, 4}, .kernel = {3, 3}, .pads = {1, 1, 1, 1}},
      {.kind = Kind::softmax, .rows = 3, .channels = 5, .filters = 5},
      {.kind = Kind::layer_norm, .batch = 2, .rows = 3, .channels = 5, .filters = 5}};
  for (const OneOp& op : ops) {
    SCOPED_TRACE(zoo_spec(op));
    Profile profile = compiled_alone(zoo_spec(op), {{"batch", std::to_string(op.batch)}});
    const Op& layer = lone_layer_in(profile);
    EXPECT_EQ(zoo_spec(*rules::one_op_of(layer)), zoo_spec(op));
    EXPECT_TRUE(rules::one_op_of(layer) == op);
    profile.environment.config["policy.x.force"] = "other, " + layer.name;
    EXPECT_THAT(rules::lone_settings(profile, layer), Contains(Pair("policy.x.force", layer.name)));
  }
}

TEST(OneOp, CountsTheWorkThatTheCompilerDoes) {
  const OneOp op{.batch = 2,
                 .channels = 4,
                 .filters = 6,
                 .groups = 2,
                 .size = {9, 8},
                 .kernel = {3, 2},
                 .strides = {2, 3},
                 .dilations = {2, 1},
                 .pads = {1, 0, 0, 2}};
  const Profile profile = compiled_alone(zoo_spec(op), {{"batch", "2"}});
  EXPECT_EQ(2 * multiply_adds(op), lone_layer_in(profile).flops);
  EXPECT_EQ(
      multiply_adds(OneOp{
          .kind = Kind::depthwise, .channels = 8, .filters = 16, .size = {3, 3}, .kernel = {3, 3}}),
      16 * 9);
  EXPECT_EQ(multiply_adds(OneOp{.kind = Kind::matmul, .rows = 2, .channels = 3, .filters = 5}), 30);
}

Op windowed(OpKind kind, const std::vector<int64_t>& input, const std::vector<int64_t>& output) {
  return {.name = "layer",
          .kind = kind,
          .inputs = {{input}},
          .outputs = {{output}},
          .attributes = {{"strides", "2"}, {"dilations", "1"}, {"pads", "0,0"}}};
}

TEST(OneOp, TakesASignalAsAnImageOfOneRowAndAnOverhangAsPadding) {
  Op pool = windowed(OpKind::pool, {1, 4, 6}, {1, 4, 3});
  pool.attributes.insert({{"op", "max_pool"}, {"kernel_shape", "3"}});
  EXPECT_EQ(zoo_spec(rules::one_op_of(pool).value()),
            "zoo:pool(kind=max, channels=4, size=1x6, kernel=1x3, stride=1x2, pad=0x0x0x1)");
}

TEST(OneOp, IsAbsentForWhatTheZooCannotBuild) {
  Op scores{.kind = OpKind::matmul, .inputs = {{{4, 8}}, {{8, 4}}}, .outputs = {{{4, 4}}}};
  EXPECT_FALSE(rules::one_op_of(scores));
  scores.inputs[1].is_weights = true;
  EXPECT_TRUE(rules::one_op_of(scores));

  Op convolution = windowed(OpKind::conv, {1, 4, 6}, {1, 4, 2});
  convolution.inputs.push_back({{4, 4, 3}});
  EXPECT_TRUE(rules::one_op_of(convolution));
  convolution.attributes.erase("pads");
  EXPECT_FALSE(rules::one_op_of(convolution));
  EXPECT_FALSE(rules::one_op_of(windowed(OpKind::elementwise, {1, 4}, {1, 4})));
  EXPECT_FALSE(rules::one_op_of({.kind = OpKind::conv}));
}

TEST(OneOp, KeepsItsPrecisionAndWeightsAndDropsWhatSpeaksOfTheModel) {
  const Op op{.name = "fc",
              .kind = OpKind::matmul,
              .inputs = {{{6, 8}, "u8"}, {{8, 4}, "i8", "packed", false, true}},
              .outputs = {{{6, 4}}}};
  const Profile build{.environment = {.config = {{"input.x", "/x.npy"},
                                                 {"dim.n", "3"},
                                                 {"calibration", "/c.npy"},
                                                 {"policy.gemm.force", "fc2"},
                                                 {"policy.untuned", "fallback"}}}};
  EXPECT_THAT(
      rules::lone_settings(build, op),
      UnorderedElementsAre(Pair("batch", "6"), Pair("precision", "int8"), Pair("weights", "inputs"),
                           Pair("input.x", ""), Pair("dim.n", ""), Pair("calibration", ""),
                           Pair("policy.gemm.force", "")));
}

}  // namespace
}  // namespace perfdiff::testing
