#include "cli/sweep.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <exception>
#include <set>

#include "cli/comparing.h"
#include "cli/measuring.h"
#include "cli/report/sweep.h"
#include "collector/config/ini.h"
#include "collector/config/keys.h"

namespace perfdiff::cli {
namespace {

struct SweepStep {
  std::string value;
  Config a;
  Config b;
};

std::string swept_key(const Arguments& arguments) {
  if (arguments.all("sweep").size() > 1) {
    throw InputError("--sweep is given twice, and takes one key at a time. Keep one.");
  }
  const std::string text = *arguments.last("sweep");
  const size_t equals = text.find('=');
  if (equals == std::string::npos || split_values(text.substr(equals + 1)).empty()) {
    throw InputError(fmt::format(
        "--sweep {} has no values. Write KEY=V1,V2,... as in --sweep batch=1,2,8.", text));
  }
  std::string key = canonical_key(boost::trim_copy(text.substr(0, equals)));
  for (const char* flag : {"set", "set-a", "set-b"}) {
    for (const std::string& line : arguments.all(flag)) {
      if (canonical_key(parse_override(line).key) != key) continue;
      throw InputError(
          fmt::format("--sweep sets `{}` on both sides, so --{} {} would do nothing. Keep one.",
                      key, flag, line));
    }
  }
  return key;
}

std::vector<SweepStep> steps_of(const Arguments& arguments, const std::string& key) {
  const std::string text = *arguments.last("sweep");
  std::vector<SweepStep> steps;
  std::set<std::string> seen;
  for (const std::string& value : split_values(text.substr(text.find('=') + 1))) {
    const std::string line = fmt::format("{}={}", key, value);
    auto [a, b] = side_configs(arguments, {line});
    const std::string plain = parse_override(line).value;
    if (!seen.insert(value_of(a, key).value_or(plain)).second) {
      throw InputError(fmt::format("--sweep has {} = {} twice. Keep one.", key, plain));
    }
    for (Config* side : {&a, &b}) {
      if (side->keys.contains("dump")) side->keys["dump"] += fmt::format("/{}", steps.size() + 1);
    }
    steps.push_back({plain, std::move(a), std::move(b)});
  }
  return steps;
}

// Only a worker can judge a policy, or tell whether the model takes a batch.
void check_steps(const std::string& key, const std::vector<SweepStep>& steps) {
  ProgressLine progress;
  for (const SweepStep& step : steps) {
    progress.show(fmt::format("checking {}={}", key, step.value));
    try {
      check_with_worker(step.a);
      if (step.b.keys != step.a.keys) check_with_worker(step.b);
    } catch (const InputError& error) {
      throw InputError(fmt::format("at {} = {}: {}", key, step.value, error.what()));
    }
  }
}

std::vector<Config> configs_of(const std::vector<SweepStep>& steps) {
  std::vector<Config> configs;
  for (const SweepStep& step : steps) configs.insert(configs.end(), {step.a, step.b});
  return configs;
}

// Adds a point for each step, up to the first that fails.
void take_steps(const std::vector<SweepStep>& steps, ComparingOptions options, Store& store,
                report::SweepReport& report) {
  options.verifies_only_a_regression = true;
  for (const SweepStep& step : steps) {
    options.progress_prefix = fmt::format("{}={}: ", report.key, step.value);
    Compared compared = compare_builds(step.a, step.b, options, store);
    try_to_save(compared, "this run's place in the sweep was", [&] {
      const int64_t run = compared.report.saved->id;
      const int64_t first = report.points.empty() ? run : report.points.front().report.saved->id;
      store.add_to_sweep(first, run, report.key, step.value);
    });
    report.points.push_back({step.value, std::move(compared.report)});
    compared.throw_if_unsaved();
    if (report::start_of(report) != nullptr) options.verifies = false;
  }
}

}  // namespace

Flag sweep_flag() {
  return {"sweep", "KEY=V1,V2,...",
          "Compare at each value of a config key, and say where the regression starts"};
}

void sweep(const Arguments& arguments) {
  const ComparingOptions options = comparing_options(arguments);
  report::SweepReport report{swept_key(arguments)};
  const std::vector<SweepStep> steps = steps_of(arguments, report.key);
  const Output output(arguments, files_in_use(arguments, configs_of(steps)));
  check_steps(report.key, steps);
  Store store = Store::open_for_writing(options.store_file);

  // The largest batch may well run out of memory, and the values before it are still worth having.
  std::exception_ptr failure;
  try {
    take_steps(steps, options, store, report);
  } catch (const std::runtime_error&) {
    failure = std::current_exception();
  }
  for (size_t i = report.points.size(); i < steps.size(); ++i) {
    report.unmeasured.push_back(steps[i].value);
  }
  if (!report.points.empty()) {
    output.deliver(report::terminal_text(report, output_screen()), report::json_text(report),
                   [&] { return report::html_text(report); });
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace perfdiff::cli
