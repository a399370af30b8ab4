#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <chrono>
#include <limits>

#include "cli/commands.h"
#include "cli/exit_status.h"
#include "cli/gate/outputs.h"
#include "cli/gate/pair.h"
#include "cli/gate/setup_error.h"
#include "cli/measuring.h"
#include "cli/recorded_side.h"
#include "cli/tagging.h"

namespace perfdiff::cli {
namespace {

using gate::Outcome;

bool lets_inconclusive_pass(const Arguments& arguments) {
  const std::string choice = arguments.last("inconclusive").value_or("fail");
  if (boost::iequals(choice, "pass")) return !arguments.has("git-bisect");
  if (boost::iequals(choice, "fail")) return false;
  throw InputError(fmt::format("--inconclusive cannot be '{}'. Give pass or fail.", choice));
}

std::vector<gate::PairSpec> operand_pairs(const Arguments& arguments) {
  if (arguments.has("suite")) {
    if (arguments.operands.empty()) return {};
    throw InputError("--suite names the pairs, so leave out A and B.");
  }
  if (arguments.operands.size() < 2) {
    throw InputError(
        "an argument is missing. Usage: perfdiff gate A B, or perfdiff gate --suite FILE");
  }
  const auto [a, b] = names_by_side(arguments);
  return {{.a = {.names = {a.begin(), a.end()}, .companions = arguments.all("a-with")},
           .b = {.names = {b.begin(), b.end()}, .companions = arguments.all("b-with")}}};
}

// Flags win over a suite's lines, and those over a policy's.
struct Job {
  gate::PairSpec spec;
  gate::Policy policy;
};

Job job_of(gate::PairSpec spec, const Arguments& arguments) {
  std::ranges::copy(side_overrides(arguments, "a"), std::back_inserter(spec.a.overrides));
  std::ranges::copy(side_overrides(arguments, "b"), std::back_inserter(spec.b.overrides));
  if (arguments.has("policy")) spec.policy_file = arguments.last("policy");
  if (arguments.has("threshold")) spec.threshold = threshold_of(arguments);
  gate::Policy policy = spec.policy_file ? gate::read_policy(*spec.policy_file) : gate::Policy();
  policy.threshold = spec.threshold.value_or(policy.threshold);
  const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
  policy = policy_for(std::move(policy), spec.name, today);
  return {std::move(spec), std::move(policy)};
}

std::vector<std::string> files_of(const Arguments& arguments, const std::vector<Job>& jobs) {
  std::vector<std::string> files = files_in_use(arguments);
  for (const char* flag : {"suite", "policy"}) files.push_back(arguments.last(flag).value_or(""));
  for (const auto& [spec, policy] : jobs) {
    files.push_back(spec.policy_file.value_or(""));
    for (const gate::SideSpec* side : {&spec.a, &spec.b}) {
      files.insert(files.end(), side->names.begin(), side->names.end());
      files.insert(files.end(), side->companions.begin(), side->companions.end());
    }
  }
  return files;
}

gate::Judgement judgement_of_error(const std::exception& error) {
  return {
      .outcome = Outcome::error,
      .checks = {
          {.kind = gate::CheckKind::measurement, .outcome = Outcome::error, .note = error.what()}}};
}

// No earlier run's green files may be left to be read, even if the policy or the suite is bad.
std::vector<Job> jobs_of(const Arguments& arguments) {
  std::vector<gate::PairSpec> specs = operand_pairs(arguments);
  try {
    if (const std::optional<std::string> suite = arguments.last("suite"))
      specs = gate::read_suite(*suite);
    std::vector<Job> jobs;
    jobs.reserve(specs.size());
    for (gate::PairSpec& spec : specs) jobs.push_back(job_of(std::move(spec), arguments));
    return jobs;
  } catch (const InputError& error) {
    GateOutputs(arguments, files_of(arguments, {}))
        .deliver({.pairs = {{.judgement = judgement_of_error(error)}},
                  .outcome = Outcome::error,
                  .exit_status = arguments.has("git-bisect") ? exit_bisect_abort : exit_bad_input});
    throw;
  }
}

struct Attempt {
  report::GatedPair pair;
  int error_status = exit_failed;  // if its outcome is an error
  bool stops_bisection = false;
};

// A pair that cannot be measured is reported like the others.
Attempt attempt(const Job& job, ComparingOptions options) {
  const gate::PairSpec& spec = job.spec;
  if (!spec.name.empty()) {
    options.progress_prefix = spec.name + ": ";
    if (!options.tag.series.empty()) options.tag.series += "/" + spec.name;
  }
  Attempt attempt{{.name = spec.name,
                   .a_name = fmt::to_string(fmt::join(spec.a.names, ", ")),
                   .b_name = fmt::to_string(fmt::join(spec.b.names, ", "))}};
  report::GatedPair& pair = attempt.pair;
  const auto give_up = [&](const std::exception& error, int status) {
    print_error(options.progress_prefix + error.what());
    pair.judgement = judgement_of_error(error);
    attempt.error_status = status;
  };
  const auto start = std::chrono::steady_clock::now();
  try {
    Gated gated = gate_pair(spec, job.policy, options);
    pair.report = std::move(gated.compared.report);
    pair.judgement = std::move(gated.judgement);
    pair.first_measurement = gated.first_measurement;
    // The verdict stands, whether or not it could be kept.
    if (gated.compared.save_failure)
      pair.judgement.warnings.push_back(*gated.compared.save_failure);
  } catch (const SetupError& error) {
    give_up(error, exit_bad_input);
    attempt.stops_bisection = true;
  } catch (const InputError& error) {
    give_up(error, exit_bad_input);
  } catch (const WorkerError& error) {
    give_up(error, exit_failed);
  } catch (const std::exception& error) {
    give_up(std::runtime_error(fmt::format("perfdiff itself failed: {}", error.what())),
            exit_failed);
    attempt.stops_bisection = true;
  }
  pair.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return attempt;
}

int status_of(const report::GateReport& report, int error_status, bool is_bisecting) {
  if (report.outcome == Outcome::fail) return exit_regression;
  if (report.outcome == Outcome::error) return is_bisecting ? exit_bisect_skip : error_status;
  if (report.outcome != Outcome::inconclusive || report.lets_inconclusive_pass) return 0;
  return is_bisecting ? exit_bisect_skip : exit_inconclusive;
}

int run_gate(const Arguments& arguments) {
  report::GateReport report{.is_suite = arguments.has("suite"),
                            .lets_inconclusive_pass = lets_inconclusive_pass(arguments)};
  const std::vector<Job> jobs = jobs_of(arguments);
  ComparingOptions options = comparing_options(arguments);
  options.compare.drift = drift_of(arguments);
  options.compare.alarm_share = 1.0 / jobs.size();
  options.compare.is_one_sided = true;
  options.verifies = options.verifies && !arguments.has("git-bisect");
  const GateOutputs outputs(arguments, files_of(arguments, jobs));

  int error_status = exit_failed;
  bool stops_bisection = false;
  report.pairs.reserve(jobs.size());
  for (const Job& job : jobs) {
    Attempt result = attempt(job, options);
    report.outcome = std::max(report.outcome, result.pair.judgement.outcome);
    error_status = std::min(error_status, result.error_status);
    stops_bisection = stops_bisection || result.stops_bisection;
    report.pairs.push_back(std::move(result.pair));
  }
  report.exit_status = status_of(report, error_status, arguments.has("git-bisect"));
  if (stops_bisection && arguments.has("git-bisect")) report.exit_status = exit_bisect_abort;
  outputs.deliver(report);
  return report.exit_status;
}

}  // namespace

Command gate_command() {
  std::vector<Flag> flags = {
      {"policy", "FILE", "Thresholds, budgets, forbidden causes and waivers"},
      {"suite", "FILE", "Gate all of this file's pairs, in place of A and B"},
      {"threshold", "PERCENT", "The slowdown that fails (default 2%). It wins over a policy's"},
      {"inconclusive", "pass", "Exit 0, and not 4, if a regression is not shown or ruled out"},
      {"junit", "FILE", "Write JUnit XML too"},
      {"markdown", "FILE", "Write a comment for a pull request too"},
      html_flag(),
      {"git-bisect", "", "Exit as `git bisect run` expects: 125 if B cannot be judged"},
      budget_flag()};
  std::ranges::copy(side_set_flags(), std::back_inserter(flags));
  std::ranges::copy(recording_flags(), std::back_inserter(flags));
  flags.insert(flags.end(), {no_verify_flag(), all_flag(), db_flag()});
  return {.name = "gate",
          .operands = "A B",
          .most_operands = std::numeric_limits<size_t>::max(),
          .summary = "Pass or fail B against A, for CI",
          .description =
              "A and B are configs or models, which are measured in turns as by `run`; or "
              "profiles, as for `diff`; or baseline:NAME, the latest runs of a series in the "
              "store. The exit status is 0 if a regression is ruled out, 1 if there is one, 2 for "
              "bad input, 3 if a side crashed or lost samples, and 4 if it is not clear. The "
              "Markdown is also added to $GITHUB_STEP_SUMMARY.",
          .flags = with_tag_flags(flags),
          .examples = {"perfdiff gate base/net.cfg net.cfg --junit gate.xml --markdown gate.md",
                       "perfdiff gate baseline:main net.cfg --policy policy.ini",
                       "git bisect run perfdiff gate ../good/net.cfg net.cfg --git-bisect"},
          .run_for_status = run_gate};
}

}  // namespace perfdiff::cli
