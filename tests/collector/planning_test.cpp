#include "collector/measure/planning.h"

#include <gmock/gmock.h>

#include <set>

namespace perfdiff {
namespace {

using namespace ::testing;

constexpr double quick_start = 0.05;
constexpr double budget = 30;

LaunchPlan plan_for(double a_seconds, double b_seconds, int64_t ops = 20) {
  return plan_launch({{a_seconds, ops}, {b_seconds, ops}}, quick_start, budget);
}

double planned_seconds(const LaunchPlan& plan, double call_seconds) {
  int64_t calls = 0;
  for (const TurnPlan& turn : plan.by_side) calls += turn.warmups + turn.iterations;
  return static_cast<double>(plan.turns * calls) * call_seconds;
}

TEST(PlanLaunch, AShortModelGetsManyWarmTurnsInUnderHalfASecond) {
  const LaunchPlan plan = plan_for(0.007, 0.007);
  EXPECT_GE(plan.turns, 6);
  EXPECT_EQ(plan.by_side[0].warmups, 1);
  EXPECT_THAT(planned_seconds(plan, 0.007), AllOf(Gt(0.15), Lt(0.5)));
}

TEST(PlanLaunch, EveryPaceGetsABalancedBoundedPlan) {
  for (double seconds = 1e-8; seconds < 1; seconds *= 1.3) {
    for (const int64_t ops : {0, 1, 100, 5000}) {
      const LaunchPlan plan = plan_for(seconds, seconds, ops);
      SCOPED_TRACE(std::to_string(seconds) + " s, " + std::to_string(ops) + " ops");
      EXPECT_THAT(plan.turns, AllOf(Ge(2), ResultOf([](int turns) { return turns % 2; }, 0)));
      EXPECT_GE(plan.by_side[0].iterations, 1);
      EXPECT_LE(plan.turns * plan.by_side[0].iterations * ops, std::max<int64_t>(5000, 16 * ops));
      EXPECT_LE(planned_seconds(plan, seconds), 0.5 + 4 * seconds);
    }
  }
}

TEST(PlanLaunch, SidesOfLikePaceGetTheSameTurns) {
  for (double seconds = 1e-6; seconds < 100; seconds *= 1.05) {
    const LaunchPlan plan = plan_for(seconds, seconds * 1.1);
    EXPECT_EQ(plan.by_side[0], plan.by_side[1]) << seconds;
  }
}

TEST(PlanLaunch, AFarSlowerSideMakesFewerCalls) {
  const LaunchPlan plan = plan_for(0.004, 0.2);
  EXPECT_THAT(plan.by_side, ElementsAre(FieldsAre(1, Gt(1)), FieldsAre(0, 1)));
}

TEST(PlanLaunch, AVerySlowModelGetsOneCallAndNoCounters) {
  const LaunchPlan plan = plan_for(0.5, 50);
  EXPECT_EQ(plan.turns, 1);
  EXPECT_THAT(plan.by_side, Each(FieldsAre(0, 1)));
  EXPECT_THAT(plan.counters_by_side, ElementsAre(FieldsAre(0, 1), FieldsAre(0, 0)));
}

TEST(PlanLaunch, ASlowStartBuysMoreTurnsWithinTheBudget) {
  const auto seconds = [](double start_seconds) {
    return planned_seconds(plan_launch({{0.03, 50}, {0.03, 50}}, start_seconds, budget), 0.03);
  };
  EXPECT_GT(seconds(1), 2 * seconds(quick_start));
  EXPECT_LT(seconds(100), budget / 10);
}

TEST(ChooseCores, TakesTheLastAndNestsByThreadCount) {
  EXPECT_THAT(choose_cores({0, 1, 4, 6}, 1), ElementsAre(6));
  EXPECT_THAT(choose_cores({0, 1, 4, 6}, 3), ElementsAre(6, 4, 1));
  EXPECT_THAT(choose_cores({0, 1}, 16), ElementsAre(1, 0));
  EXPECT_THAT(choose_cores({}, 2), IsEmpty());
}

TEST(BalancedOrder, IsRandomByPairsAndBalancedWithinThem) {
  BalancedOrder order(2, 1);
  std::set<size_t> leaders;
  for (int pair = 0; pair < 20; ++pair) {
    const std::vector<size_t> first = order.next();
    EXPECT_THAT(first, UnorderedElementsAre(0, 1));
    EXPECT_THAT(order.next(), ElementsAre(first[1], first[0]));
    leaders.insert(first[0]);
  }
  EXPECT_THAT(leaders, ElementsAre(0, 1));
}

}  // namespace
}  // namespace perfdiff
