#include <nlohmann/json.hpp>

#include "tests/cli/program.h"

namespace perfdiff::testing {
namespace {

using Threads = ProgramTest;

TEST_F(Threads, RecordTheirRangesAndKernelsAtOnceWithNoRaceOrLoss) {
  constexpr int threads = 4;
  constexpr int steps = 3000;
  const std::string library = WATCHED_LIBRARY;
  const nlohmann::json profile = nlohmann::json::parse(
      output_of({"record", "--json", "-", "--", "env", "NVTX_INJECTION64_PATH=" + library,
                 "CUDA_INJECTION64_PATH=" + library, "setarch", "--addr-no-randomize",
                 CROWD_PROGRAM, std::to_string(threads), std::to_string(steps)}));
  EXPECT_EQ(profile.at("kernels").at("count"), threads * steps);
  EXPECT_THAT(profile.at("losses"), ::testing::IsEmpty());
}

}  // namespace
}  // namespace perfdiff::testing
