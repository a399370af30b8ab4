#include "compiler_core/tune/tuner.h"

#include "compiler_core/kernels/writer.h"
#include "compiler_core/tune/heat.h"
#include "compiler_core/tune/race.h"
#include "tests/compiler_core/tune/fixtures.h"

namespace perfdiff::testing {
namespace {

using compiler::Candidate;
using compiler::Entrant;
using compiler::Tuner;
using compiler::WorkloadStatus;
using Verdict = compiler::Trial::Outcome;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::FieldsAre;

// It takes each time for as many calls as a race of slow ops makes, and the last for ever.
Entrant taking(const std::vector<double>& seconds_by_race, bool is_correct = true) {
  constexpr size_t calls_per_race = 5;
  return {
      [=, calls = std::make_shared<size_t>()] {
        return seconds_by_race[std::min((*calls)++ / calls_per_race, seconds_by_race.size() - 1)];
      },
      [=] { return is_correct; }};
}

TEST(Race, SeesThroughInterruptionsAndCutsTheHopelessShort) {
  std::array<int, 3> calls{};
  const std::vector<Entrant> entrants = {{[&] { return ++calls[0], 1e-3; }},
                                         {[&] { return ++calls[1] % 2 == 1 ? 9e-3 : 0.8e-3; }},
                                         {[&] { return ++calls[2], 0.5; }}};
  EXPECT_THAT(race(entrants, 1), ElementsAre(1e-3, 0.8e-3, 0.5));
  EXPECT_EQ(calls[1], calls[0]);
  EXPECT_EQ(calls[2], 1);
}

TEST(Heat, LuckInOneRaceIsNoWin) {
  EXPECT_THAT(compiler::run_heat({{taking({1}), taking({0.5, 1})}, {100}}),
              ElementsAre(FieldsAre(Verdict::slower, 0)));
}

TEST(Heat, AWinnersTimeIsOnTheLogsScaleAndFromItsWorseRace) {
  EXPECT_THAT(compiler::run_heat({{taking({1}), taking({0.9}), taking({0.5, 0.75})}, {100}}),
              ElementsAre(FieldsAre(Verdict::slower, 0), FieldsAre(Verdict::ok, 75)));
}

TEST(Heat, AWrongWinnerGivesWayToTheNext) {
  EXPECT_THAT(compiler::run_heat({{taking({1}), taking({0.1}, false), taking({0.5})}, {100}}),
              ElementsAre(FieldsAre(Verdict::wrong, 0), FieldsAre(Verdict::ok, 50)));
}

class Tuning : public ::testing::Test {
 protected:
  Tuning() { options.tuning_log = folder.path() / "log"; }

  Tuner tuner_on(const compiler::Bench& bench) const { return {program, options, bench}; }

  static WorkloadStatus conv_status(const Tuner& tuner) {
    const std::vector<WorkloadStatus> all = tuner.status();
    return *std::ranges::find(all, "conv", [](const auto& status) { return status.workload.op; });
  }

  static void run_out(Tuner& tuner) {
    while (tuner.step()) continue;
  }

  ScratchFolder folder;
  compiler::Program program = program_of(wide_conv);
  compiler::CompileOptions options;
  Candidate last_direct{&compiler::direct_convolution,
                        compiler::direct_convolution.space(heavy_site_of(program)).back()};
  std::function<double(const Candidate&)> seconds = [&](const Candidate& candidate) {
    return candidate == last_direct ? 0.005 : 0.01;
  };
};

TEST_F(Tuning, FindsTheFastestWhateverThePolicyPrefersAndSelectionTakesIt) {
  options.policy =
      compiler::parse_policy({{"policy.untuned", "fallback"}, {"policy.direct.priority", "-1"}});
  Tuner tuner = tuner_on(scripted_bench(seconds));
  run_out(tuner);
  EXPECT_EQ(conv_status(tuner).heuristic_us, 10000);
  EXPECT_EQ(conv_status(tuner).best->us, 5000);

  const std::vector<compiler::Selection> selections = select_all(program, options).by_op;
  EXPECT_THAT(selections,
              Each(Field(&compiler::Selection::source, compiler::ScheduleSource::tuned)));
  const compiler::Selection& conv = selections[heavy_op_of(program)];
  EXPECT_EQ((Candidate{conv.implementation, conv.schedule}), last_direct);
}

TEST_F(Tuning, ObeysLimits) {
  options.policy = compiler::parse_policy({{"policy.winograd.min_channels", "999"}});
  Tuner tuner = tuner_on(scripted_bench(seconds));
  run_out(tuner);
  EXPECT_THAT(folder.read("log"), ::testing::Not(::testing::HasSubstr("winograd")));
}

TEST_F(Tuning, CoversEveryWorkloadAndThenGoesWhereTheTimeIs) {
  Tuner tuner = tuner_on(scripted_bench([](const Candidate& candidate) {
    return candidate.implementation->name == "copy" ? 1e-6 : 0.01;
  }));
  ASSERT_EQ(tuner.status().size(), 2);
  for (int heuristic = 0; heuristic < 3; ++heuristic) tuner.step();
  EXPECT_THAT(tuner.status(), Each(Field(&WorkloadStatus::is_covered, true)));
  while (conv_status(tuner).untried > 0) tuner.step();
  EXPECT_EQ(tuner.status().back().tried, 1);
}

TEST_F(Tuning, ResumesWithoutRepeatingButStartsAfreshOnAnotherCpu) {
  const compiler::Bench bench = scripted_bench(seconds);
  Tuner unbroken = tuner_on(bench);
  run_out(unbroken);
  const std::string in_one_go = folder.read("log");

  folder.write("log", "");
  while (tuner_on(bench).step()) continue;
  EXPECT_EQ(folder.read("log"), in_one_go);

  options.target.cpu = "other";
  EXPECT_EQ(conv_status(tuner_on(bench)).tried, 0);
}

TEST_F(Tuning, AWrongScheduleIsLoggedAndNeverWins) {
  const compiler::Bench bench =
      scripted_bench(seconds, [&](const Candidate& candidate) { return candidate != last_direct; });
  Tuner tuner = tuner_on(bench);
  run_out(tuner);
  const WorkloadStatus reread = conv_status(tuner_on(bench));
  EXPECT_EQ(reread.best->us, 10000);
  EXPECT_THAT(reread.wrong, ElementsAre(Field(&compiler::Trial::schedule, last_direct.schedule)));
}

void expect_every_op_to_pass(const compiler::Program& program) {
  const compiler::CompileOptions options{.threads = 2};
  const std::vector<compiler::Selection> selections = select_all(program, options).by_op;
  for (size_t op = 0; op < program.ops.size(); ++op) {
    const Candidate usual{selections[op].implementation, selections[op].schedule};
    const Entrant entrant =
        compiler::compile_entrants({program, program.ops[op], options.target}, {usual}, options)[0];
    EXPECT_GT(entrant.time_call(), 0);
    EXPECT_TRUE(entrant.is_correct()) << program_text(program) << program.ops[op].name;
  }
}

TEST(RealBench, PassesEveryOpOfAModelInItsOwnLayout) {
  for (const char* model : {"zoo:depthwise(channels=5, size=9, stride=2, activation=relu6)",
                            "zoo:layer_norm(rows=3, columns=9)", "zoo:dense(in=9, out=5)"}) {
    expect_every_op_to_pass(program_of(model, 2, model::WeightBinding::inputs));
    expect_every_op_to_pass(compiler::optimize(model::load_model(model, {}).graph,
                                               {.precision = compiler::Precision::int8}));
  }
}

TEST(RealBench, CatchesAKernelThatComputesSomethingElse) {
  const compiler::Implementation broken{
      .name = "broken", .write = [](compiler::KernelWriter& writer) {
        writer.add_copy("copy", writer.site().input(0), writer.site().output());
      }};
  // The interpreter judges the first, and the default implementation the second.
  for (const char* model :
       {"zoo:conv2d(in=4, out=4, size=4)", "zoo:conv2d(in=64, out=64, size=32)"}) {
    const compiler::Program program = program_of(model);
    const std::vector<Entrant> entrants = compiler::compile_entrants(
        heavy_site_of(program), {{&broken}, {&compiler::direct_convolution, {.vectors = 1}}}, {});
    EXPECT_FALSE(entrants[0].is_correct()) << model;
    EXPECT_TRUE(entrants[1].is_correct()) << model;
  }
}

}  // namespace
}  // namespace perfdiff::testing
