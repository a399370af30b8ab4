// What each example's configs make the compiler choose. How slow that is, is up to the host.

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/cli/program.h"

namespace perfdiff::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::EndsWith;
using ::testing::Not;

class Examples : public ProgramTest {
 protected:
  static std::string path_of(const std::string& file) { return EXAMPLES_FOLDER "/" + file; }

  // "direct tuned"
  std::set<std::string> kernels_of(const std::string& config, Words flags = {}) const {
    flags.insert(flags.begin(), {"profile", config, "--budget", "0", "--json", "-"});
    const nlohmann::json profile = nlohmann::json::parse(output_of(flags));
    std::set<std::string> kernels;
    for (const nlohmann::json& op : profile.at("ops")) {
      kernels.insert(op.at("implementation").get<std::string>() + " " +
                     op.at("schedule_source").get<std::string>());
    }
    return kernels;
  }

  std::string b_without_its_policy(const std::string& example) const {
    std::filesystem::copy(path_of(example), folder.path());
    std::ifstream lines(path_of(example + "/b.cfg"));
    std::string config;
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("policy.")) config += line + "\n";
    }
    return folder.write("default.cfg", config);
  }
};

TEST_F(Examples, TheirTuningLogsStillCoverEveryOp) {
  EXPECT_THAT(kernels_of(path_of("tuning-log-ignored/a.cfg")), Each(EndsWith(" tuned")));
  EXPECT_THAT(kernels_of(path_of("winograd-batch/b.cfg"), {"--set", "batch=1"}),
              Each(EndsWith(" tuned")));
}

TEST_F(Examples, ByDefaultInt8LayersGetVectorKernelsWhateverTheirPadding) {
  const std::set<std::string> kernels = kernels_of(b_without_its_policy("strided-depthwise"));
  EXPECT_THAT(kernels, Each(EndsWith(" heuristic")));
  EXPECT_THAT(kernels, Contains("depthwise_int8 heuristic"));
  EXPECT_THAT(kernels, Not(Contains("grouped_int8 heuristic")));
}

TEST_F(Examples, ByDefaultAnUntunedBatchGetsHeuristicSchedules) {
  EXPECT_THAT(kernels_of(b_without_its_policy("winograd-batch")), Each(EndsWith(" heuristic")));
}

}  // namespace
}  // namespace perfdiff::testing
