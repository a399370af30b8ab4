// Experiments through the real programs. Each cause is many times what a busy machine could hide.

#include <nlohmann/json.hpp>
#include <regex>

#include "tests/cli/program.h"

namespace perfdiff::testing {
namespace {

using Json = nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

class Proving : public ProgramTest {
 protected:
  // B has A's lines and its own. The budget is a limit for a very busy machine.
  Json report_of(const std::string& a_lines, const std::string& b_lines) {
    folder.write("a.cfg", a_lines);
    folder.write("b.cfg", a_lines + b_lines);
    text = output_of({"run", "a.cfg", "b.cfg", "--budget", "120", "--json", "report.json"});
    return Json::parse(folder.read("report.json"));
  }

  std::string text;
};

std::vector<std::string> statuses_in(const Json& report) {
  std::vector<std::string> statuses;
  for (const Json& finding : report.at("findings")) {
    statuses.push_back(finding.at("rule").get<std::string>() + " " +
                       finding.at("status").get<std::string>());
  }
  return statuses;
}

TEST_F(Proving, ConfirmsTwoCausesEachWithItsOwnCost) {
  const Json report = report_of("model = zoo:conv2d(in=8, out=64, size=40, activation=relu)\n",
                                "policy.direct.untuned = fallback\nfusion = off\n");
  ASSERT_THAT(statuses_in(report),
              UnorderedElementsAre("fallback-schedule confirmed", "lost-fusion confirmed"))
      << text;
  double claimed_us = 0;
  for (const Json& finding : report.at("findings")) {
    EXPECT_GT(finding.at("cost_us"), 0);
    EXPECT_EQ(finding.at("experiment").at("change"), finding.at("rule") == "lost-fusion"
                                                         ? "fusion = on"
                                                         : "policy.direct.untuned = heuristic");
    claimed_us += finding.at("cost_us").get<double>();
  }
  EXPECT_LT(claimed_us, report.at("total").at("b_us"));
  EXPECT_THAT(text, HasSubstr("Proof: with `fusion = on`"));
  EXPECT_EQ(output_of({"show"}), text);
  EXPECT_EQ(output_of({"show", "--json", "-"}), folder.read("report.json"));
}

// The log that B ignores holds only the fallback's own schedule, so consulting it cannot help.
TEST_F(Proving, RefutesAFalseSuspectAndConfirmsTheTrueCause) {
  const std::string model = "zoo:conv2d(in=32, out=32, size=16, kernel=5)";
  output_of({"tune", model, "--budget", "0", "--log", "net.tuning"});
  folder.write("net.tuning",
               std::regex_replace(folder.read("net.tuning"), std::regex(R"("schedule":"[^"]*")"),
                                  R"("schedule":"scalar")"));
  const Json report = report_of(
      "model = " + model + "\n",
      "tuning_log = net.tuning\npolicy.use_tuning_log = off\npolicy.untuned = fallback\n");
  EXPECT_THAT(statuses_in(report),
              ElementsAre("fallback-schedule confirmed", "tuning-log-ignored refuted"))
      << text;
  EXPECT_EQ(output_of({"show"}), text);
}

}  // namespace
}  // namespace perfdiff::testing
