#include "tests/compiler_core/tune/fixtures.h"

namespace perfdiff::testing {
namespace {

using compiler::Candidate;
using compiler::RejectedImplementation;
using compiler::Schedule;
using compiler::ScheduleSource;
using compiler::Selection;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Selecting : public ::testing::Test {
 protected:
  // The heavy op's selection.
  Selection select(const std::map<std::string, std::string>& keys) {
    options.policy = compiler::parse_policy(keys);
    all = select_all(program, options, bench);
    return all.by_op.at(heavy_op_of(program));
  }

  void log(const std::string& implementation, int64_t rows, double us, std::string cpu = "") {
    options.tuning_log = folder.path() / "log";
    if (cpu.empty()) cpu = options.target.cpu;
    append_trials(*options.tuning_log, workload_of(heavy_site_of(program)),
                  {{{cpu}, implementation, {.vectors = 1, .rows = rows}, {}, us}});
  }

  static RejectedImplementation loser(const Selection& selection, const std::string& name) {
    const auto found =
        std::ranges::find(selection.rejected, name, &RejectedImplementation::implementation);
    return found == selection.rejected.end() ? RejectedImplementation() : *found;
  }

  static compiler::Bench direct_taking(double share_of_winograd) {
    return scripted_bench([=](const Candidate& candidate) {
      return 1e-3 * (candidate.implementation->name == "direct" ? share_of_winograd : 1);
    });
  }

  ScratchFolder folder;
  compiler::Program program = program_of(wide_conv);
  compiler::CompileOptions options;
  compiler::Bench bench;  // calling it throws
  compiler::Selections all;
};

TEST_F(Selecting, TakesTheHighestPriority) {
  const Selection usual = select({});
  EXPECT_EQ(usual.implementation->name, "winograd");
  EXPECT_THAT(loser(usual, "direct"),
              FieldsAre("direct", "its priority, 10, is below winograd's 15", "priority", "", ""));
  EXPECT_EQ(usual.tuning, std::nullopt);
  EXPECT_FALSE(all.searched);

  const Selection demoted =
      select({{"policy.winograd.priority", "5"}, {"policy.direct.untuned", "fallback"}});
  EXPECT_EQ(demoted.implementation->name, "direct");
  EXPECT_EQ(demoted.schedule, Schedule());
  EXPECT_EQ(demoted.reason, "policy.direct.untuned = fallback");
}

TEST_F(Selecting, AGuardsRemedyLiftsIt) {
  program = program_of("zoo:depthwise(channels=8, size=8, kernel=3, stride=2, pad=0x0x1x1)");
  const Selection guarded = select({{"policy.depthwise.same_padding_only", "on"}});
  EXPECT_EQ(guarded.implementation->name, "grouped");
  EXPECT_THAT(loser(guarded, "depthwise"),
              FieldsAre("depthwise", HasSubstr("0,0,1,1"), "guard", "pads",
                        "policy.depthwise.same_padding_only = off"));
  EXPECT_EQ(select({{"policy.depthwise.same_padding_only", "off"}}).implementation->name,
            "depthwise");
}

TEST_F(Selecting, ForceBeatsLimitsPrioritiesAndTheLog) {
  log("direct", 3, 10);
  const Selection forced = select({{"policy.winograd.force", "/conv/Conv"},
                                   {"policy.winograd.priority", "1"},
                                   {"policy.winograd.min_channels", "999"}});
  EXPECT_EQ(forced.implementation->name, "winograd");
  EXPECT_EQ(forced.source, ScheduleSource::heuristic);
  EXPECT_EQ(loser(forced, "direct").cause, "forced");
  EXPECT_THAT(*forced.tuning, FieldsAre("miss", "implementation", "winograd", "direct", ""));
  EXPECT_THAT(all.warnings, IsEmpty());

  log("winograd", 2, 20);
  EXPECT_EQ(select({{"policy.winograd.force", "/conv/Conv"}}).schedule.rows, 2);
}

TEST_F(Selecting, WarnsOfAForceThatCannotHold) {
  EXPECT_EQ(select({{"policy.direct.force", "/conv/conv"}}).implementation->name, "winograd");
  EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("Did you mean '/conv/Conv'?")));
  EXPECT_EQ(select({{"policy.gemm.force", "/conv/Conv"}}).implementation->name, "winograd");
  EXPECT_THAT(all.warnings, ElementsAre(HasSubstr("gemm cannot compute")));
  const auto force_twice = [&] {
    select({{"policy.direct.force", "/conv/Conv"}, {"policy.winograd.force", "/conv/Conv"}});
  };
  EXPECT_THAT(force_twice, is_refused_with("both name '/conv/Conv'"));
}

TEST_F(Selecting, ForcesAnOpWithACommaInItsName) {
  program.ops[heavy_op_of(program)].name = "conv(3, 3)";
  EXPECT_EQ(select({{"policy.direct.force", "conv(3, 3)"}}).implementation->name, "direct");
  EXPECT_THAT(all.warnings, IsEmpty());
}

TEST_F(Selecting, TheLogBeatsPrioritiesAndMeasuringButNotLimits) {
  log("direct", 3, 10);
  const Selection alone = select({{"policy.untuned", "fallback"}, {"policy.select", "measure"}});
  EXPECT_EQ(alone.implementation->name, "direct");
  EXPECT_EQ(alone.source, ScheduleSource::tuned);
  EXPECT_EQ(alone.schedule.rows, 3);
  EXPECT_THAT(*alone.tuning, FieldsAre("hit", "", "", "", ""));
  EXPECT_EQ(loser(alone, "winograd").cause, "untuned");

  log("winograd", 2, 8);
  EXPECT_THAT(loser(select({}), "direct"),
              FieldsAre("direct", AllOf(HasSubstr("10.0"), HasSubstr("8.0")), "slower", "", ""));
  EXPECT_EQ(select({{"policy.winograd.min_channels", "999"}}).schedule.rows, 3);
}

TEST_F(Selecting, PrefersThisCpusRecordsAndNotesAnothers) {
  log("winograd", 2, 1, "other");
  EXPECT_THAT(*select({}).tuning, FieldsAre("hit", "", "", "", "tuned on other"));
  log("direct", 3, 10);
  EXPECT_EQ(select({}).implementation->name, "direct");
  options.threads = 2;
  EXPECT_EQ(select({}).tuning->note, "tuned with threads = 1");
}

TEST_F(Selecting, RecordsALogThatWasNotConsulted) {
  log("direct", 3, 10);
  const Selection ignored = select({{"policy.use_tuning_log", "off"}});
  EXPECT_EQ(ignored.source, ScheduleSource::heuristic);
  EXPECT_EQ(ignored.tuning->outcome, "not-consulted");

  program = program_of(wide_conv, 2);
  EXPECT_THAT(*select({{"policy.use_tuning_log", "off"}}).tuning,
              FieldsAre("miss", "batch", "2", "1", ""));
}

TEST_F(Selecting, MeasuringDisplacesThePriorityOnlyWhenClearlyFaster) {
  bench = direct_taking(0.5);
  const Selection displaced = select({{"policy.select", "measure"}});
  EXPECT_TRUE(all.searched);
  EXPECT_EQ(displaced.implementation->name, "direct");
  EXPECT_THAT(
      loser(displaced, "winograd"),
      FieldsAre("winograd", "it took 1000.0 µs against direct's 500.0 µs", "slower", "", ""));

  bench = direct_taking(0.95);
  EXPECT_THAT(loser(select({{"policy.select", "measure"}}), "direct").reason,
              HasSubstr("not clearly faster"));
}

TEST_F(Selecting, MeasuresEachContestedWorkloadOnce) {
  program.ops.push_back(program.ops[heavy_op_of(program)]);
  int searches = 0;
  bench = [&](const auto&... arguments) {
    ++searches;
    return direct_taking(0.5)(arguments...);
  };
  select({{"policy.select", "measure"}});
  EXPECT_EQ(searches, 1);
  EXPECT_EQ(all.by_op.back().implementation->name, "direct");

  select({{"policy.select", "measure"}, {"policy.winograd.min_channels", "999"}});
  EXPECT_FALSE(all.searched);
}

}  // namespace
}  // namespace perfdiff::testing
