#include <thread>

#include "tests/compiler_core/tune/fixtures.h"

namespace perfdiff::testing {
namespace {

using compiler::Trial;
using compiler::Workload;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr const char* small_conv = "zoo:conv2d(in=3, out=16, size=8, kernel=3, activation=relu)";

// As the first release wrote it. Logs like this exist, so this text must never change.
std::string released_record(const std::string& result) {
  return R"({"perfdiff_tuning":1,"op":"conv","batch":1,"shape":"Nx3x8x8,16x3x3x3 -> Nx16x8x8 )"
         R"(strides=1,1 dilations=1,1 pads=1,1,1,1 group=1","type":"f32",)"
         R"("layout":"row-major -> channels-last","epilogue":"bias,relu","target":"cpu",)"
         R"("cpu":"znver3","threads":1,"implementation":"direct",)" +
         result + "}";
}

class LogFile : public ::testing::Test {
 protected:
  compiler::TuningLog read(const std::string& content) {
    warnings.clear();
    return compiler::read_tuning_log(folder.write("log", content), warnings);
  }

  // The rows of the schedule that the log gives, or 0.
  int64_t best_rows(const std::string& content) {
    const std::vector<Trial> best =
        read(content).best_trials(workload, {&compiler::direct_convolution}, {"znver3"});
    return best.empty() ? 0 : best[0].schedule.rows;
  }

  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "log";
  std::vector<std::string> warnings;
  Workload workload = workload_of(heavy_site_of(program_of(small_conv)));
  std::string slow = released_record(R"("outcome":"ok","schedule":"vectors=2 rows=2","us":9.0)");
  std::string fast = released_record(R"("outcome":"ok","schedule":"vectors=2 rows=6","us":4.5)");
  std::string lost = released_record(R"("outcome":"slower","schedule":["vectors=1","vectors=3"])");
  std::string wrong = released_record(R"("outcome":"wrong","schedule":"vectors=2 rows=6")");
};

TEST_F(LogFile, SkipsADeeplyNestedRecord) {
  const std::string nested = std::string(200'000, '[') + std::string(200'000, ']');
  const std::string deep = released_record(R"("outcome":"ok","schedule":)" + nested + R"(,"us":1)");
  EXPECT_EQ(best_rows(deep + "\n" + slow), 2);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("line 1: `schedule` is missing, or is not text")));
}

TEST_F(LogFile, WritesAndReadsTheReleasedFormat) {
  const std::vector<Trial> trials = {
      {{"znver3"}, "direct", {.vectors = 2, .rows = 6}, Trial::Outcome::ok, 4.5},
      {{"znver3"}, "direct", {.vectors = 1}, Trial::Outcome::slower},
      {{"znver3"}, "direct", {.vectors = 3}, Trial::Outcome::slower},
      {{"znver3"}, "direct", {.vectors = 2, .rows = 6}, Trial::Outcome::wrong}};
  append_trials(file, workload, trials);
  const std::string content = folder.read("log");
  EXPECT_EQ(content, fast + "\n" + lost + "\n" + wrong + "\n");
  EXPECT_TRUE(std::ranges::equal(read(content).trials_of(workload), trials));
}

TEST_F(LogFile, TheFastestWinsHoweverLogsWereJoinedAndSaved) {
  const std::string mark = "\xEF\xBB\xBF";
  const std::vector<std::string> contents = {
      slow + "\n" + fast + "\n" + lost,
      fast + "\n" + slow + "\n" + fast + "\n",
      slow + fast,
      mark + slow + "\r\n\r\n  \r\n" + mark + fast + "\r\n",
      slow + mark + fast,
      slow + "\r" + fast + "\r",
      "# from the lab\n  " + fast + "  \n",
      released_record(R"("later":[1],"outcome":"ok","schedule":"vectors=1 rows=6","us":1)")};
  for (const std::string& content : contents) {
    EXPECT_EQ(best_rows(content), 6) << content;
    EXPECT_THAT(warnings, IsEmpty()) << content;
  }
}

TEST_F(LogFile, OnlyACheckedScheduleIsSelected) {
  EXPECT_EQ(best_rows(lost), 0);
  EXPECT_EQ(best_rows(wrong + "\n" + fast + "\n" + slow), 2);
}

TEST_F(LogFile, ALineTornAnywhereCostsOnlyThatLine) {
  for (size_t length = 1; length < fast.size(); length += length < 24 ? 1 : 13) {
    EXPECT_EQ(best_rows(slow + "\n" + fast.substr(0, length)), 2) << length;
    EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("1 damaged record "), HasSubstr("line 2"))));
    EXPECT_EQ(best_rows(fast.substr(0, length) + slow), 2) << length;
  }
  folder.write("log", fast.substr(0, 9));
  compiler::open_tuning_log(file, warnings);
  append_trials(file, workload, {{{"znver3"}, "direct", {.vectors = 2, .rows = 2}, {}, 9}});
  EXPECT_EQ(folder.read("log"), fast.substr(0, 9) + "\n" + slow + "\n");
}

TEST_F(LogFile, CountsDamagedRecordsAndSaysWhatIsWrongWithTheFirst) {
  std::string content = slow + "\n<<<<<<< HEAD\n[1]\n";
  for (const char* result : {R"("outcome":"ok","schedule":"vectors=1 rows=100000","us":1)",
                             R"("outcome":"ok","schedule":"vectors=1","us":-1)",
                             R"("outcome":"ok","schedule":"vectors=1","us":"1")",
                             R"("outcome":"ok","schedule":"vectors=1")", R"("outcome":"ok","us":1)",
                             R"("outcome":"best","schedule":"vectors=1","us":1)"}) {
    content.insert(0, released_record(result) + "\n");
  }
  EXPECT_EQ(best_rows(content), 2);
  EXPECT_THAT(warnings,
              ElementsAre(AllOf(HasSubstr("8 damaged records"), HasSubstr("line 1: `outcome`"))));
}

TEST_F(LogFile, RefusesWhatIsNoLogOfOursAndLeavesItAlone) {
  const std::map<std::string, std::string> faults = {
      {"model = a.onnx", "not a tuning log"},
      {"# Notes", "not a tuning log"},
      {"A record:\n" + fast + "\nSee above.", "not a tuning log"},
      {R"({"input": ["llvm", "conv2d"], "version": 0.2})", "not a tuning log"},
      {fast + "\n" + R"({"perfdiff_tuning":2})", "log:2: this tuning log has version 2"}};
  for (const auto& [content, message] : faults) {
    folder.write("log", content);
    EXPECT_THAT([&] { compiler::open_tuning_log(file, warnings); }, is_refused_with(message));
    EXPECT_EQ(folder.read("log"), content);
  }
}

TEST_F(LogFile, SaysWhatToDoAboutAMissingFileOrFolder) {
  EXPECT_THAT([&] { compiler::read_tuning_log(file, warnings); }, is_refused_with("perfdiff tune"));
  EXPECT_THAT([&] { compiler::read_tuning_log(folder.path(), warnings); },
              is_refused_with("cannot read"));
  EXPECT_THAT([&] { compiler::open_tuning_log(file / "deeper", warnings); },
              is_refused_with("Create its folder"));
}

TEST_F(LogFile, TwoWritersLoseNothing) {
  const auto write = [&](const std::string& cpu) {
    for (int us = 1; us <= 100; ++us) {
      append_trials(file, workload, {{{cpu}, "direct", {}, {}, static_cast<double>(us)}});
    }
  };
  std::thread other(write, "one");
  write("two");
  other.join();
  EXPECT_THAT(compiler::read_tuning_log(file, warnings).trials_of(workload), SizeIs(200));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(LogFile, AMissNamesTheFieldInWhichTheNearestEntryDiffers) {
  compiler::TuningLog log = read(fast);
  Workload unlike = workload;
  unlike.shape += " group=2";
  unlike.batch = 8;
  log.add(unlike, {{"znver3"}, "direct", {}, {}, 1});
  const auto miss = [&](std::string Workload::* field, const char* value, int64_t batch = 1) {
    Workload wanted = workload;
    wanted.*field = value;
    wanted.batch = batch;
    return log.miss(wanted, {});
  };
  EXPECT_THAT(miss(&Workload::type, "f32", 8), FieldsAre("miss", "batch", "8", "1", ""));
  EXPECT_THAT(miss(&Workload::type, "u8", 8),
              FieldsAre("miss", "type", "u8", "f32", "it also differs in batch"));
  EXPECT_THAT(miss(&Workload::epilogue, "bias"),
              FieldsAre("miss", "epilogue", "bias", "bias,relu", ""));
  EXPECT_EQ(miss(&Workload::layout, "strided").field, "layout");
  EXPECT_EQ(miss(&Workload::target, "cuda").field, "target");
  EXPECT_EQ(miss(&Workload::shape, "Nx4").field, "shape");
  EXPECT_THAT(miss(&Workload::op, "matmul"), FieldsAre("miss", "", "", "", ""));
}

TEST(Workloads, IgnoreHowWeightsArriveAndKeepTheBatchApart) {
  for (const char* model :
       {small_conv, "zoo:dense(in=2, out=8)", "zoo:matmul(rows=2, in=2, out=8)"}) {
    Workload bound = workload_of(heavy_site_of(program_of(model)));
    EXPECT_EQ(workload_of(heavy_site_of(program_of(model, 1, model::WeightBinding::inputs))),
              bound);
    bound.batch = 2;
    EXPECT_EQ(workload_of(heavy_site_of(program_of(model, 2))), bound) << model;
  }
}

}  // namespace
}  // namespace perfdiff::testing
