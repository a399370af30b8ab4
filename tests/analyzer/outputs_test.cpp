#include "analyzer/outputs.h"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/analyzer/simulation/builds.h"

namespace perfdiff {
namespace {

using ::testing::DoubleEq;
using ::testing::FieldsAre;
using ::testing::Optional;

Profile giving(std::vector<float> values, const simulation::Build& build = simulation::chain(2)) {
  Profile profile = simulation::profile_of(build);
  profile.outputs = {{"y", {build.batch, std::ssize(values)}, std::move(values)}};
  return profile;
}

double distance_between(const std::vector<float>& a, const std::vector<float>& b) {
  return output_distance(giving(a), giving(b)).value().relative_l2;
}

TEST(OutputDistance, IsRelativeToA) {
  EXPECT_THAT(output_distance(giving({3, 4}), giving({3, 5})),
              Optional(FieldsAre(DoubleEq(0.2), "y", true)));
  EXPECT_EQ(distance_between({3e38F, 0}, {-3e38F, 0}), 2);
  EXPECT_EQ(distance_between({0, 0}, {0, 0}), 0);
  EXPECT_EQ(distance_between({0, 0}, {0, 1}), INFINITY);
}

TEST(OutputDistance, IsInfiniteOnlyWhereTheSidesDisagreeOnWhatIsFinite) {
  EXPECT_EQ(distance_between({NAN, -INFINITY, 2}, {NAN, -INFINITY, 3}), 0.5);
  EXPECT_EQ(distance_between({1, 2}, {NAN, 2}), INFINITY);
  EXPECT_EQ(distance_between({INFINITY, 2}, {-INFINITY, 2}), INFINITY);
}

TEST(OutputDistance, IsThatOfTheWorstOutputInAnyOrder) {
  Profile a = giving({1000});
  Profile b = giving({1001});
  a.outputs.push_back({"small", {1, 1}, {2}});
  b.outputs.insert(b.outputs.begin(), {"small", {1, 1}, {3}});
  EXPECT_THAT(output_distance(a, b), Optional(FieldsAre(0.5, "small", true)));
}

TEST(OutputDistance, HoldsAcrossBatchesWhereTheBatchLeads) {
  Profile b = giving({1, 2}, with_batch(simulation::chain(2), 4));
  EXPECT_THAT(output_distance(giving({1, 2}), b), Optional(FieldsAre(0, "y", true)));
  b.outputs[0].shape[0] = 1;
  EXPECT_FALSE(output_distance(giving({1, 2}), b));
}

TEST(OutputDistance, NeedsTheSameInputsAndLayers) {
  const auto against = [](const simulation::Build& build) {
    return output_distance(giving({1, 2}), giving({1, 2}, build));
  };
  const simulation::Build same = simulation::chain(2);
  EXPECT_FALSE(against(with_setting(same, "input.x", "/x.npy")));
  EXPECT_FALSE(against(with_setting(same, "dim.sequence", "4")));
  EXPECT_FALSE(against(with_setting(simulation::chain(3), "model", "b.onnx")));
  EXPECT_THAT(against(with_setting(without_fusion(same), "model", "b.onnx")),
              Optional(FieldsAre(0, "y", false)));
  EXPECT_FALSE(output_distance(giving({1, 2}), giving({1, 2, 3})));
  EXPECT_FALSE(output_distance(profile_of(same), profile_of(same)));
}

}  // namespace
}  // namespace perfdiff
