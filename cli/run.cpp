#include <filesystem>

#include "cli/commands.h"
#include "cli/measuring.h"
#include "collector/store/store.h"

namespace perfdiff::cli {
namespace {

// `side` is "a" or "b".
Config side_config(const Arguments& arguments, size_t operand, const std::string& side) {
  std::vector<std::string> overrides = arguments.all("set");
  for (const std::string& line : arguments.all("set-" + side)) overrides.push_back(line);
  if (const auto folder = arguments.last("dump")) {
    overrides.push_back("dump=" + (std::filesystem::path(*folder) / side).string());
  }
  return load_config(arguments.operands[operand], overrides);
}

RunSummary summary_of(const Comparison& comparison) {
  const Change& total = comparison.total;
  RunSummary summary{.command = "run",
                     .verdict = std::string(name_of(total.verdict)),
                     .a_us = total.a_us,
                     .b_us = total.b_us,
                     .ratio = total.ratio,
                     .threshold = comparison.threshold};
  if (total.interval) {
    summary.ratio_low = total.interval->low;
    summary.ratio_high = total.interval->high;
  }
  return summary;
}

void run(const Arguments& arguments) {
  const std::optional<double> budget = budget_seconds(arguments);
  CompareOptions compare;
  compare.threshold = threshold_of(arguments).value_or(compare.threshold);
  const Config a = side_config(arguments, 0, "a");
  const Config b = side_config(arguments, 1, "b");
  const Output output(arguments, files_in_use(arguments, {a, b}));
  Store store = Store::open_for_writing(store_file(arguments));

  ProfilePair measured = with_progress(budget, [&](const MeasureOptions& options) {
    return measure_pair(a, b, options, [&](const ProfilePair& so_far) {
      return is_settled(so_far.a, so_far.b, compare);
    });
  });
  report::ComparisonReport report{std::move(measured.a), std::move(measured.b)};
  report.diagnosis = diagnose(report.a, report.b, compare);
  save_and_deliver(
      report,
      [&] { return store.save(summary_of(report.diagnosis.comparison), report.a, report.b); },
      arguments, output);
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .operands = "A B",
          .least_operands = 2,
          .most_operands = 2,
          .summary = "Measure two builds, and say whether B is slower, where and why",
          .description =
              "A and B are each a config file, an ONNX file or a zoo model. They take turns "
              "on the same cores until the verdict is clear, and the run is saved. The exit "
              "status is 0 whatever the verdict.",
          .flags = {budget_flag(),
                    {"threshold", "PERCENT", "The least change that counts (default 2%)"},
                    set_flag(),
                    {"set-a", "KEY=VALUE", "The same, for A alone. It wins over --set"},
                    {"set-b", "KEY=VALUE", "The same, for B alone"},
                    all_flag(),
                    {"dump", "DIR", "Write each stage of the compiler to DIR/a and DIR/b"},
                    {"no-verify", "",
                     "Skip the experiments that test findings. This release runs none"},
                    db_flag()},
          .examples = {"perfdiff run before.onnx after.onnx",
                       "perfdiff run a.cfg b.cfg --set threads=2 --json report.json",
                       "perfdiff run zoo:resnet18 zoo:resnet18 --set-b policy.untuned=fallback"},
          .run = run};
}

}  // namespace perfdiff::cli
