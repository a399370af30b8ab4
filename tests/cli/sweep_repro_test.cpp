// Real workers. Each slowdown is many times what a busy machine could hide.

#include <nlohmann/json.hpp>

#include "tests/cli/program.h"
#include "tests/collector/support.h"

namespace perfdiff::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class SlowLayer : public ProgramTest {
 protected:
  SlowLayer() {
    folder.write("a.cfg",
                 "model = zoo:conv2d(in=32, out=32, size=16, kernel=5, activation=relu)\n");
    folder.write("b.cfg", folder.read("a.cfg") + "policy.untuned = fallback\n");
  }

  nlohmann::json json_of(Words words) const {
    words.insert(words.end(), {"--json", "-"});
    return nlohmann::json::parse(output_of(words));
  }

  std::string refusal_of(const Words& words) const {
    const Outcome outcome = perfdiff(words);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    return outcome.err;
  }
};

TEST_F(SlowLayer, ASweepSavesEachValueAndExperimentsWhereItStarts) {
  const std::string small = "zoo:conv2d(in=32, out=32, size=12, kernel=5)";
  const std::string large = "zoo:conv2d(in=32, out=32, size=16, kernel=(5, 3))";
  const Outcome run =
      perfdiff({"run", "a.cfg", "b.cfg", "--sweep", "Model = " + small + ", '" + large + "',",
                "--budget", "3", "--json", "sweep.json"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, has_all("SLOWER from model = " + small, "1. fallback-schedule"));

  const nlohmann::json sweep = nlohmann::json::parse(folder.read("sweep.json")).at("sweep");
  EXPECT_EQ(sweep.at("key"), "model");
  EXPECT_EQ(sweep.at("starts_at"), small);
  const nlohmann::json& points = sweep.at("points");
  ASSERT_EQ(points.size(), 2);
  EXPECT_EQ(points[1].at("value"), large);
  EXPECT_EQ(points[1].at("report"), json_of({"show", "2"}));
  EXPECT_NE(points[0].at("report").at("findings").at(0).at("experiment"), nullptr);
  EXPECT_EQ(points[1].at("report").at("findings").at(0).at("experiment"), nullptr);
}

TEST_F(SlowLayer, ASweepChecksEveryValueBeforeItMeasuresAny) {
  const std::pair<Words, const char*> cases[] = {
      {{"batch"}, "has no values"},
      {{"batch=,"}, "has no values"},
      {{"bach=1,2"}, "Did you mean `batch`?"},
      {{"batch=1,two"}, "whole number"},
      {{"batch=1,01"}, "twice"},
      {{"batch=1,2", "--sweep", "threads=1,2"}, "one key at a time"},
      {{"batch=1,2", "--set-b", "BATCH=4"}, "would do nothing"},
      {{"policy.select=priority,fastest"}, "at policy.select = fastest"},
      {{"model=zoo:softmax,zoo:softmx"}, "Did you mean zoo:softmax?"},
      {{"tuning_log=gone.tuning"}, "gone.tuning"}};
  for (auto [words, message] : cases) {
    words.insert(words.begin(), {"run", "a.cfg", "b.cfg", "--sweep"});
    EXPECT_THAT(refusal_of(words), HasSubstr(message));
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "perfdiff.db"));
}

TEST_F(SlowLayer, ASweepThatFailsStillReportsTheValuesBefore) {
  write_script("fragile", "if [ -e checked ]; then exit 9; fi; touch checked; exec \"$@\"");
  const Outcome run = perfdiff({"run", "a.cfg", "a.cfg", "--sweep", "launcher=env,./fragile",
                                "--budget", "0", "--no-verify", "--json", "-"});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.err, HasSubstr("status 9"));
  const nlohmann::json sweep = nlohmann::json::parse(run.out).at("sweep");
  EXPECT_EQ(sweep.at("points").size(), 1);
  EXPECT_EQ(sweep.at("unmeasured").dump(), R"(["./fragile"])");
}

TEST_F(SlowLayer, ReproWritesAFolderThatStandsOnItsOwn) {
  output_of({"tune", "zoo:dense(in=4, out=4)", "--log", "net.tuning", "--budget", "0"});
  output_of({"run", "a.cfg", "b.cfg", "--no-verify", "--budget", "3", "--set",
             "tuning_log=net.tuning", "--set-b", "launcher=env"});
  output_of({"profile", "a.cfg", "--budget", "0"});
  const nlohmann::json repro = json_of({"repro", "--budget", "3"});
  EXPECT_EQ(repro.at("run"), 1);
  EXPECT_EQ(repro.at("outcome"), "reproduced");
  EXPECT_EQ(repro.at("alone").at("b").at("schedule_source"), "fallback");
  EXPECT_THAT(repro.at("warnings").dump(), HasSubstr("--set-b launcher="));
  EXPECT_EQ(folder.read("repro/b.cfg"),
            "model = op.onnx\npolicy.untuned = fallback\ntuning_log = op.tuning\n");
  EXPECT_EQ(folder.read("repro/op.tuning"), folder.read("net.tuning"));
  EXPECT_THAT(folder.read("repro/README.md"), has_all("fallback-schedule", "| alone |"));
  EXPECT_THAT(folder.read("repro/README.md"), Not(HasSubstr(folder.path())));

  std::filesystem::rename(folder.path() / "repro", folder.path() / "sent");
  std::filesystem::remove(folder.path() / "net.tuning");
  output_of({"exec", "sent/b.cfg", "--out", "outputs"});
  EXPECT_THAT(refusal_of({"repro"}), has_all("net.tuning", "Put it back"));
  EXPECT_THAT(refusal_of({"repro", "2"}), HasSubstr("not a comparison"));
}

TEST_F(SlowLayer, ReproKeepsTheTunedScheduleOfAnInnerLayer) {
  folder.write(
      "net.cfg",
      "model = zoo:resnet18(size=32)\npolicy.untuned = fallback\ntuning_log = net.tuning\n");
  output_of({"tune", "net.cfg", "--budget", "0"});
  output_of({"run", "net.cfg", "net.cfg", "--no-verify", "--budget", "0", "--set-b",
             "policy.use_tuning_log=off"});
  const nlohmann::json repro =
      json_of({"repro", "--op", "/layer2/layer2.0/conv1/Conv", "--budget", "0"});
  EXPECT_EQ(repro.at("alone").at("a").at("schedule_source"), "tuned");
  EXPECT_EQ(repro.at("alone").at("b").at("schedule_source"), "fallback");
}

TEST_F(SlowLayer, ReproReplacesNothingUnasked) {
  output_of({"run", "a.cfg", "b.cfg", "--no-verify", "--budget", "3"});
  folder.write("bug/README.md", "mine");
  EXPECT_THAT(refusal_of({"repro", "--out", "bug"}), has_all("README.md", "--force"));
  EXPECT_EQ(folder.read("bug/README.md"), "mine");
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "bug/op.onnx"));
  EXPECT_THAT(refusal_of({"repro", "--out", ".", "--force"}), HasSubstr("uses that file"));
  EXPECT_THAT(refusal_of({"repro", "--finding", "first"}), HasSubstr("--finding 2"));
  EXPECT_THAT(
      output_of({"repro", "1", "--op", "/conv/Conv", "--out", "bug", "--force", "--budget", "3"}),
      has_all("REPRODUCED", "in the model", "alone"));
  EXPECT_NE(folder.read("bug/README.md"), "mine");
}

}  // namespace
}  // namespace perfdiff::testing
