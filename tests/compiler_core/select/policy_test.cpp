#include "compiler_core/select/rivals.h"
#include "tests/compiler_core/tune/fixtures.h"

namespace perfdiff::testing {
namespace {

using compiler::Implementation;
using compiler::Limit;
using compiler::OpSite;
using compiler::parse_policy;
using compiler::Policy;
using compiler::ScheduleSource;
using ::testing::ElementsAre;
using ::testing::FieldsAre;

TEST(PolicyKeys, TakeChoicesInAnyCaseAndOpNamesAsWritten) {
  const Policy policy = parse_policy({{"policy.untuned", "Fallback"},
                                      {"policy.use_tuning_log", "OFF"},
                                      {"policy.select", "MEASURE"},
                                      {"policy.gemm.untuned", "heuristic"},
                                      {"policy.winograd.priority", "-5"},
                                      {"policy.direct.force", "/a/Conv ,b 1,, C#2"},
                                      {"policy.depthwise.max_stride", "1"},
                                      {"policy.depthwise.same_padding_only", "Yes"}});
  EXPECT_EQ(policy.untuned, ScheduleSource::fallback);
  EXPECT_FALSE(policy.use_tuning_log);
  EXPECT_TRUE(policy.select_by_measuring);
  EXPECT_EQ(policy.of("gemm").untuned, ScheduleSource::heuristic);
  EXPECT_EQ(policy.of("pool").untuned, std::nullopt);
  EXPECT_EQ(policy.of("winograd").priority, -5);
  EXPECT_THAT(policy.of("direct").forced_ops, ElementsAre("/a/Conv", "b 1", "C#2"));
  EXPECT_THAT(policy.of("depthwise").limits,
              ElementsAre(FieldsAre("max_stride", 1), FieldsAre("same_padding_only", 1)));
}

TEST(PolicyKeys, NameTheFixForEachMistake) {
  const std::vector<std::array<std::string, 3>> mistakes = {
      {"policy.use_tuninglog", "on", "did you mean 'policy.use_tuning_log'"},
      {"policy.winogard.priority", "1", "did you mean 'policy.winograd.priority'"},
      {"policy.gemm.max_stride", "1", "gemm takes priority, untuned, force"},
      {"policy.select", "fastest", "write priority or measure"},
      {"policy.untuned", "tuned", "write heuristic or fallback"},
      {"policy.use_tuning_log", "a.tuning", "write on or off"},
      {"policy.direct.priority", "1.5", "write a whole number"},
      {"policy.direct.priority", "99999999999", "write a whole number"},
      {"policy.direct.force", " , ", "list the names of ops"},
      {"policy.depthwise.channel_multiple", "0", "1 or more"},
      {"policy.depthwise.same_padding_only", "2", "write on or off"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_policy({{mistake[0], mistake[1]}}); }, is_refused_with(mistake[2]));
  }
}

TEST(Rivals, ListEveryFailingLimitWithTheLineThatLiftsIt) {
  constexpr auto five = [](const OpSite&) { return int64_t{5}; };
  const std::vector<Limit> limits = {
      {"most", "strides", Limit::Kind::at_most, 4, "the stride", five},
      {"met", "strides", Limit::Kind::at_most, 5, "the stride", five},
      {"least", "channels", Limit::Kind::at_least, 6, "the depth", five},
      {"multiple", "channels", Limit::Kind::multiple_of, 8, "the depth", five},
      {"even", "pads", Limit::Kind::required, 1, "even padding",
       [](const OpSite&) { return int64_t{0}; }}};
  constexpr auto always = [](const OpSite&) { return true; };
  const Implementation picky{.name = "picky", .priority = 2, .handles = always, .limits = limits};
  const Implementation plain{.name = "plain", .priority = 1, .handles = always};
  const std::array both = {&plain, &picky};
  const compiler::Program program = program_of("zoo:conv2d(size=8, kernel=3, pad=0x0x1x1)");

  EXPECT_THAT(rivals_for(heavy_site_of(program), {}, both).at(0).obstacles,
              ElementsAre(FieldsAre("picky", "the stride is 5, over its limit of 4", "guard",
                                    "strides", "policy.picky.most = 5"),
                          FieldsAre("picky", "the depth is 5, under its minimum of 6", "guard",
                                    "channels", "policy.picky.least = 5"),
                          FieldsAre("picky", "the depth is 5, not a multiple of 8", "guard",
                                    "channels", "policy.picky.multiple = 1"),
                          FieldsAre("picky", "it needs even padding, and the op has pads 0,0,1,1",
                                    "guard", "pads", "policy.picky.even = off")));

  Policy lifted;
  lifted.by_implementation["picky"].limits = {
      {"most", 5}, {"least", 5}, {"multiple", 1}, {"even", 0}};
  const auto eligible = [&] {
    return eligible_among(rivals_for(heavy_site_of(program), lifted, both));
  };
  EXPECT_THAT(eligible(), ElementsAre(&picky, &plain));
  lifted.by_implementation["plain"].priority = 2;
  EXPECT_THAT(eligible(), ElementsAre(&plain, &picky));
}

TEST(ScheduleText, ReadsBackWhatItWritesAndRefusesWildCounts) {
  for (const char* text :
       {"scalar", "scalar tile=2", "vectors=2 tile=4 rows=6 block=9 unroll=4 prefetch"}) {
    EXPECT_EQ(schedule_text(compiler::parse_schedule(text)), text);
  }
  for (const char* text :
       {"", "rows=2", "scalar vectors=1", "vectors", "vectors=0", "vectors=1 rows=-1", "vectors=2x",
        "vectors=1 unroll=1000000", "vectors=32 rows=64", "vectors=1 tile=3", "vectors=1 lanes=2",
        "vectors=1 block=99999999999999999999"}) {
    EXPECT_THROW(compiler::parse_schedule(text), InputError) << text;
  }
}

}  // namespace
}  // namespace perfdiff::testing
