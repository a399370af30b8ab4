// The real tuner on small ops. Which schedule wins is up to the host, so no test expects one.

#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "tests/cli/program.h"

namespace perfdiff::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Tune : public ProgramTest {
 protected:
  nlohmann::json json_of(Words words) const {
    words.insert(words.end(), {"--json", "-"});
    return nlohmann::json::parse(output_of(words));
  }

  const std::string rows = "zoo:softmax(rows=4, columns=64)";
};

TEST_F(Tune, ItsLogGivesEveryOpAScheduleEvenWithNoBudget) {
  folder.write("net/a.cfg",
               "model = zoo:conv2d(in=4, out=8, size=8, kernel=2)\n"
               "policy.untuned = fallback\ntuning_log = a.tuning\n");
  const Outcome before = perfdiff({"profile", "net/a.cfg", "--budget", "0"});
  EXPECT_EQ(before.status, 2);
  EXPECT_THAT(before.err, HasSubstr("perfdiff tune"));

  EXPECT_THAT(output_of({"tune", "net/a.cfg", "--budget", "0"}),
              AllOf(HasSubstr("/conv/Conv"), HasSubstr("The log is net/a.tuning."),
                    Not(HasSubstr("To use it"))));
  const nlohmann::json ops = json_of({"profile", "net/a.cfg", "--budget", "0"}).at("ops");
  ASSERT_FALSE(ops.empty());
  for (const nlohmann::json& op : ops) EXPECT_EQ(op.at("schedule_source"), "tuned") << op;
}

TEST_F(Tune, GoesOnWhereItStoppedAndRepeatsNothing) {
  const nlohmann::json first = json_of({"tune", rows, "--budget", "0"});
  EXPECT_EQ(first.at("trials"), 1);
  const std::string first_log = folder.read("softmax.tuning");

  const nlohmann::json second = json_of({"tune", rows, "--budget", "500"});
  EXPECT_EQ(second.at("earlier_trials"), 1);
  EXPECT_EQ(second.at("trials"), first.at("untried"));
  EXPECT_EQ(second.at("heuristic_us"), first.at("heuristic_us"));
  const std::string second_log = folder.read("softmax.tuning");
  EXPECT_THAT(second_log, StartsWith(first_log));

  EXPECT_EQ(json_of({"tune", rows}).at("trials"), 0);
  EXPECT_EQ(folder.read("softmax.tuning"), second_log);
}

TEST_F(Tune, AnInterruptKeepsWhatWasFinished) {
  const std::string model = "zoo:matmul(rows=64, in=64, out=64)";
  const pid_t tuner = start({"tune", model, "--budget", "500"});
  for (int wait = 0; wait < 6000 && folder.read("matmul.tuning").empty(); ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  kill(tuner, SIGINT);
  finish(tuner);
  const nlohmann::json resumed = json_of({"tune", model, "--budget", "0"});
  EXPECT_GE(resumed.at("earlier_trials"), 1);
  EXPECT_EQ(resumed.at("warnings"), nlohmann::json::array());
}

TEST_F(Tune, SaysHowToUseALogThatTheConfigDoesNotName) {
  folder.write("net/a.cfg", "model = " + rows + "\n");
  EXPECT_THAT(output_of({"tune", "net/a.cfg", "--budget", "0"}),
              AllOf(HasSubstr("net/a.tuning"), HasSubstr("`tuning_log = a.tuning`")));
  EXPECT_THAT(output_of({"tune", "net/a.cfg", "--budget", "0", "--log", "b.tuning"}),
              HasSubstr("`tuning_log = ../b.tuning`"));
  EXPECT_THAT(output_of({"tune", rows, "--budget", "0", "--log", "b.tuning"}),
              HasSubstr("`--set tuning_log=b.tuning`"));
}

TEST_F(Tune, NeverWritesOverAnotherFile) {
  const std::string config = "model = " + rows + "\n";
  folder.write("a.cfg", config);
  const Outcome outcome = perfdiff({"tune", "a.cfg", "--log", "a.cfg"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("is not a tuning log"));
  EXPECT_EQ(folder.read("a.cfg"), config);
  EXPECT_EQ(perfdiff({"tune", "a.cfg", "--json", "a.tuning"}).status, 2);
}

TEST_F(Tune, ShowsAProgressBarOnlyOnATerminal) {
  EXPECT_THAT(on_a_terminal({"tune", rows, "--budget", "0"}, {"NO_COLOR=1"}),
              ContainsRegex("^\\[[-#]{20}\\] [^\n]+\r +\rTuned 1 workload"));
  EXPECT_EQ(perfdiff({"tune", rows, "--log", "quiet.tuning"}).err, "");
}

}  // namespace
}  // namespace perfdiff::testing
