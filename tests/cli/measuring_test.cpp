// Real workers on small models. Each slowdown is many times what a busy machine could hide, and
// no test expects two builds to tie.

#include <nlohmann/json.hpp>

#include "compiler_core/model/npy.h"
#include "tests/cli/program.h"

namespace perfdiff::testing {
namespace {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

using Measuring = ProgramTest;

constexpr const char* conv = "zoo:conv2d(in=32, out=32, size=16)";

TEST_F(Measuring, FindsAndExplainsAFallbackAndShowsItAgain) {
  folder.write("a.cfg", std::string("model = ") + conv + "\n");
  folder.write("b.cfg", folder.read("a.cfg") + "policy.untuned = fallback\n");
  const Outcome run = perfdiff(
      {"run", "a.cfg", "b.cfg", "--no-verify", "--threshold", "5", "--json", "report.json"});
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(run.err, "");
  EXPECT_THAT(run.out, AllOf(StartsWith("SLOWER"), HasSubstr("1. fallback-schedule"),
                             HasSubstr("/conv/Conv"), HasSubstr("Saved as run 1")));

  const Json report = Json::parse(folder.read("report.json"));
  EXPECT_EQ(report.at("verdict"), "regression");
  EXPECT_EQ(report.at("threshold"), 0.05);
  EXPECT_THAT(report.at("findings").at(0).at("fix").get<std::string>(),
              HasSubstr(".untuned = heuristic"));

  EXPECT_EQ(output_of({"show"}), run.out);
  EXPECT_EQ(output_of({"show", "perfdiff.db", "1"}), run.out);
  EXPECT_EQ(output_of({"show", "1", "--json", "-"}), folder.read("report.json"));
  EXPECT_THAT(output_of({"show", "--list"}), ContainsRegex("1 .* regression .* a.cfg +b.cfg"));
  EXPECT_EQ(perfdiff({"show", "2"}).status, 2);
}

TEST_F(Measuring, BlamesMoreWorkBetweenTwoExportedModels) {
  output_of({"export", conv, "small.onnx"});
  output_of({"export", "zoo:conv2d(in=32, out=32, size=64)", "large.onnx"});
  const Json report =
      Json::parse(output_of({"run", "small.onnx", "large.onnx", "--no-verify", "--json", "-"}));
  EXPECT_EQ(report.at("verdict"), "regression");
  EXPECT_EQ(report.at("findings").at(0).at("rule"), "more-work");
}

TEST_F(Measuring, EachSideGetsItsOwnSettingsAndDump) {
  const Json report = Json::parse(
      output_of({"run", conv, conv, "--set-a", "batch=3", "--set", "batch=2", "--dump", "stages",
                 "--budget", "0", "--no-verify", "--db", "other.db", "--json", "-"}));
  EXPECT_EQ(report.at("a").at("batch"), 3);
  EXPECT_EQ(report.at("b").at("batch"), 2);
  EXPECT_FALSE(std::filesystem::is_empty(folder.path() / "stages/a"));
  EXPECT_FALSE(std::filesystem::is_empty(folder.path() / "stages/b"));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "perfdiff.db"));
}

TEST_F(Measuring, AProfileIsTheSameFromItsFileAndFromTheStore) {
  Json measured = Json::parse(output_of({"profile", conv, "--set", "policy.untuned=fallback",
                                         "--budget", "1", "--save", "raw.json", "--json", "-"}));
  const Json& finding = measured.at("findings").at(0);
  EXPECT_EQ(finding.at("rule"), "fallback-schedule");
  const Json& op = measured.at("ops").at(finding.at("ops").at(0).get<size_t>());
  EXPECT_EQ(op.at("schedule_source"), "fallback");
  EXPECT_GT(op.at("flops_per_second"), 0);

  EXPECT_EQ(Json::parse(output_of({"show", "--json", "-"})), measured);
  measured["run"] = nullptr;
  EXPECT_EQ(Json::parse(output_of({"show", "raw.json", "--json", "-"})), measured);
}

TEST_F(Measuring, TheReportOutlivesAStoreThatBreaks) {
  const std::filesystem::path worker = std::string(PERFDIFF_PROGRAM) + "-worker";
  write_script("spoiler", "head -c 65536 /dev/zero >'" + (folder.path() / "perfdiff.db").string() +
                              "'\nexec '" + worker.string() + "' \"$@\"\n");
  const Outcome outcome = perfdiff({"profile", conv, "--set", "worker=spoiler", "--budget", "0"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("per sample"), Not(HasSubstr("Saved"))));
  EXPECT_THAT(outcome.err, HasSubstr("not saved"));
}

TEST_F(Measuring, ProgressOnATerminalIsErasedBeforeTheReport) {
  const std::string shown = on_a_terminal({"profile", conv, "--budget", "0"}, {"NO_COLOR=1"});
  EXPECT_THAT(shown, ContainsRegex("^[^\n]+\r +\r[0-9.]+ [^ ]+ per sample"));
}

TEST_F(Measuring, ExecRunsTheModelOnTheGivenInput) {
  using model::DType;
  model::write_npy(folder.path() / "x.npy",
                   model::Tensor::of(DType::f32, {1, 1, 4}, std::vector{7, 7, 7, 7}));
  output_of({"exec", "zoo:softmax(rows=1, columns=4)", "--input", "input=x.npy", "--out", "out",
             "--repeat", "3"});
  const model::Tensor output = model::read_npy(folder.path() / "out/0.npy");
  EXPECT_EQ(output.shape(), (model::Shape{1, 1, 4}));
  const std::span<float> values = output.elements<float>();
  EXPECT_THAT(std::vector(values.begin(), values.end()), Each(FloatNear(0.25F, 1e-6F)));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "perfdiff.db"));
}

TEST_F(Measuring, AModelThatTheWorkerRefusesExitsTwo) {
  folder.write("broken.onnx", "not a model");
  const Outcome outcome = perfdiff({"run", conv, "broken.onnx"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("broken.onnx"));
}

}  // namespace
}  // namespace perfdiff::testing
