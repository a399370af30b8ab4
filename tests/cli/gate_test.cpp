#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/cli/program.h"

namespace perfdiff::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* gated_config = "model = zoo:conv2d(in=32, out=32, size=16)\n";
constexpr const char* hostile_name =
    "</td><img src=x>]]>&\"|`@all`[a](http://b.example) *c*\x1b\n#1";

class Gate : public ProgramTest {
 protected:
  // A Chrome trace of two ops, whose times are written down and so never vary.
  void write_trace(const std::string& file, const std::string& op, int us) const {
    nlohmann::json events = nlohmann::json::array();
    const auto add = [&](const std::string& name, int start, int length) {
      events.push_back(
          {{"ph", "X"}, {"name", name}, {"pid", 1}, {"tid", 1}, {"ts", start}, {"dur", length}});
    };
    for (int start = 0; start < 6 * (us + 100); start += us + 100) {
      add("prepare", start, 100);
      add(op, start + 100, us);
    }
    folder.write(file, nlohmann::json{{"traceEvents", events}}.dump());
  }

  // Its standard output. The command must succeed.
  std::string shell(const std::string& command) const {
    const std::string script =
        fmt::format("cd '{}' && export PERFDIFF_CACHE=$PWD/cache && ({}) >shell.out 2>shell.err",
                    folder.path().string(), command);
    EXPECT_EQ(std::system(script.c_str()), 0) << command << folder.read("shell.err");
    return folder.read("shell.out");
  }

  nlohmann::json valid_json(const std::string& file) const {
    shell(fmt::format("/usr/bin/jsonschema -i {} '" DOCS_FOLDER "/gate.schema.json'", file));
    return nlohmann::json::parse(folder.read(file));
  }

  void SetUp() override {
    for (const char* tool : {"/usr/bin/jsonschema", "/usr/bin/cmark-gfm", "/usr/bin/git"}) {
      if (!std::filesystem::exists(tool)) GTEST_SKIP() << tool << " is not installed";
    }
  }
};

TEST_F(Gate, OpNamesStayTextInEveryFormat) {
  write_trace("a.json", hostile_name, 1000);
  write_trace("b.json", hostile_name, 9000);
  folder.write("policy.ini", "[op *]\nthreshold = 10%\n");
  folder.write("summary.md", "earlier\n");
  const Outcome outcome =
      finish(start({"gate", "a.json", "b.json", "--policy", "policy.ini", "--junit", "j.xml",
                    "--markdown", "m.md", "--json", "r.json"},
                   {"GITHUB_STEP_SUMMARY=summary.md"}));
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(StartsWith("GATE FAILED"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(valid_json("r.json")["groups"][1]["b"][0]["name"], hostile_name);
  EXPECT_EQ(folder.read("summary.md"), "earlier\n\n" + folder.read("m.md"));
  EXPECT_THAT(shell("python3 -c 'import xml.etree.ElementTree as x; "
                    "print(x.parse(\"j.xml\").findall(\".//failure\")[1].get(\"message\"))'"),
              HasSubstr("</td><img src=x>]]>&\"|`@all`"));
  const std::string html = shell("cmark-gfm --unsafe -e table -e autolink m.md");
  EXPECT_THAT(html, HasSubstr("&lt;/td&gt;&lt;img src=x&gt;]]&gt;&amp;&quot;|"));
  for (const char* markup : {"<img", "<a ", "<em>", "@all"})
    EXPECT_THAT(html, Not(HasSubstr(markup)));
}

TEST_F(Gate, EachOutcomeHasItsStatus) {
  write_trace("a.json", "work", 1000);
  write_trace("slow.json", "work", 9000);
  const std::tuple<Words, int, int> cases[] = {
      {{"slow.json", "a.json"}, 0, 0},
      {{"a.json", "slow.json"}, 1, 1},
      {{"a.json", "a.json"}, 4, 125},
      {{"a.json", "a.json", "--inconclusive=pass"}, 0, 125},
      {{"a.json", "a.json", "--set", "threads=2"}, 2, 125},
      {{"a.json", "a.json", "--drift", "1.1", "--threshold", "15%"}, 0, 0},
      {{"a.json", "missing.cfg"}, 2, 125},
      {{"missing.json", "a.json"}, 2, 128},
      {{"missing.cfg", "zoo:resnet18"}, 2, 128},
      {{"zoo:softmux", "zoo:softmax"}, 2, 128},
      {{"zoo:softmax", "zoo:softmux"}, 2, 125},
      {{"baseline:mian", "a.json"}, 2, 128},
      {{"zoo:resnet18", "zoo:resnet18", "--db", "a.json"}, 2, 128},
      {{"a.json", "a.json", "--policy", "missing.ini"}, 2, 128},
      {{"a.json", "a.json", "--thresh", "2"}, 2, 128}};
  for (auto [words, status, when_bisecting] : cases) {
    words.insert(words.begin(), "gate");
    EXPECT_EQ(perfdiff(words).status, status) << words.back();
    words.emplace_back("--git-bisect");
    EXPECT_EQ(perfdiff(words).status, when_bisecting) << words.end()[-2];
  }
}

TEST_F(Gate, ACrashNeverPassesAndReplacesEarlierResults) {
  write_script("crasher", "echo 'out of luck' >&2\nexit 1\n");
  folder.write("a.cfg", gated_config);
  folder.write("j.xml", "all green");
  const Outcome outcome = perfdiff({"gate", "a.cfg", "a.cfg", "--set-b", "worker=crasher",
                                    "--inconclusive=pass", "--junit", "j.xml", "--json", "r.json"});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(folder.read("j.xml"), AllOf(HasSubstr("errors=\"1\""), HasSubstr("out of luck")));
  EXPECT_EQ(valid_json("r.json")["gate"]["outcome"], "error");

  EXPECT_EQ(perfdiff({"gate", "a.cfg", "a.cfg", "--policy", "no.ini", "--junit", "j.xml"}).status,
            2);
  EXPECT_THAT(folder.read("j.xml"), HasSubstr("no.ini"));
}

TEST_F(Gate, ASuiteGoesOnAfterAnErrorAndEndsWithItsWorstPair) {
  write_trace("ci/a.json", "work", 1000);
  write_trace("ci/slow.json", "work", 9000);
  const std::string suite =
      "a = a.json\n[broken]\nb = no.json\n[fine]\na = slow.json\nb = a.json\n";
  folder.write("ci/suite.ini", suite);
  EXPECT_EQ(perfdiff({"gate", "--suite", "ci/suite.ini"}).status, 2);
  folder.write("ci/suite.ini", suite + "[slow]\nb = slow.json\n");
  const Outcome outcome = perfdiff({"gate", "--suite", "ci/suite.ini", "--json", "r.json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("of 3 pairs, 1 failed, 1 not measured and 1 passed"));
  EXPECT_EQ(valid_json("r.json")["pairs"][2]["name"], "slow");
}

TEST_F(Gate, AFailingBuildDoesNotBecomeTheBaseline) {
  folder.write("net.cfg", gated_config);
  output_of({"profile", "net.cfg", "--series", "main", "--label", "v1", "--budget", "0"});
  EXPECT_THAT(perfdiff({"gate", "baseline:mian", "net.cfg"}).err, HasSubstr("Its series are main"));
  for (const char* baseline : {"baseline:main", "baseline:main", "baseline:main@v1"}) {
    const Outcome outcome =
        perfdiff({"gate", baseline, "net.cfg", "--set", "policy.untuned=fallback", "--series",
                  "main", "--budget", "0"});
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("(run 1)"), HasSubstr("1. fallback-schedule")));
  }
}

// The threshold is far above what a busy machine could add, and far below the slowdown.
TEST_F(Gate, FindsTheCommitThatAddedASlowdown) {
  output_of({"exec", "zoo:softmax", "--out", "outputs"});  // skips the test if there is no compiler
  constexpr int commits = 6;
  constexpr int guilty = 3;
  const std::string gate = "'" PERFDIFF_PROGRAM "' gate ../good.cfg net.cfg --threshold 90%";
  const std::string git = "git -c user.name=test -c user.email=test@example.invalid";
  folder.write("good.cfg", gated_config);
  shell("git init -q repository");
  std::vector<std::string> hashes;
  hashes.reserve(commits);
  for (int commit = 0; commit < commits; ++commit) {
    folder.write("repository/net.cfg",
                 fmt::format("{}# revision {}\n{}", gated_config, commit,
                             commit >= guilty ? "policy.untuned = fallback\n" : ""));
    hashes.push_back(shell(fmt::format(
        "cd repository && git add net.cfg && {} commit -qm {} && git rev-parse HEAD | tr -d '\\n'",
        git, commit)));
    EXPECT_EQ(shell(fmt::format("cd repository && {} --series main --commit {} --db ../perfdiff.db "
                                ">&2; echo $?",
                                gate, hashes.back())),
              commit >= guilty ? "1\n" : "0\n");
  }

  EXPECT_THAT(shell(fmt::format("cd repository && git bisect start HEAD {} && git bisect run {} "
                                "--git-bisect",
                                hashes.front(), gate)),
              HasSubstr(hashes[guilty] + " is the first bad commit"));

  const nlohmann::json history = nlohmann::json::parse(output_of({"history", "--json", "-"}));
  const nlohmann::json& changes = history.at("changes");
  ASSERT_EQ(changes.size(), 1) << changes.dump();
  EXPECT_EQ(changes[0].at("commit"), hashes[guilty]);
  EXPECT_EQ(changes[0].at("diagnosis").at("findings").at(0).at("rule"), "fallback-schedule");
}

}  // namespace
}  // namespace perfdiff::testing
