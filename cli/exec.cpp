#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/report/json.h"
#include "cli/report/units.h"
#include "collector/measure/measure.h"
#include "compiler_core/model/error.h"

namespace perfdiff::cli {
namespace {

int64_t repeat_of(const Arguments& arguments) {
  const std::string text = arguments.last("repeat").value_or("1");
  const int64_t repeat = whole_number(text).value_or(0);
  if (repeat < 1) {
    throw InputError(fmt::format("--repeat cannot be '{}'. Give a whole number, 1 or more.", text));
  }
  return repeat;
}

Config config_of(const Arguments& arguments) {
  std::vector<std::string> overrides = arguments.all("set");
  for (const std::string& input : arguments.all("input")) {
    if (input.find('=') == std::string::npos || input.starts_with('=')) {
      throw InputError(fmt::format(
          "--input {} does not say which input. Write NAME=FILE.npy, with the model's name for it.",
          input));
    }
    overrides.push_back("input." + input);
  }
  return load_config(arguments.operands[0], overrides);
}

std::string written_files(const report::Execution& execution) {
  const std::string& folder = execution.folder;
  if (!execution.outputs) return fmt::format("its outputs to {}, from 0.npy on", folder);
  if (*execution.outputs == 1) return fmt::format("1 output to {}: 0.npy", folder);
  return fmt::format("{} outputs to {}: 0.npy to {}.npy", *execution.outputs, folder,
                     *execution.outputs - 1);
}

void exec(const Arguments& arguments) {
  report::Execution execution{arguments.last("out").value_or(""), repeat_of(arguments)};
  if (execution.folder.empty()) {
    throw InputError("--out is missing. Name a folder for the outputs, as in --out outputs.");
  }
  const Config config = config_of(arguments);
  const Output output(arguments, files_in_use(arguments, {config}));

  const Executed executed = execute(config, execution.repeat, execution.folder);
  execution.warnings = executed.warnings;
  execution.outputs = executed.outputs;
  for (const std::string& warning : execution.warnings) print_warning(warning);
  report::Page page(output_screen());
  page.paragraph(fmt::format("Ran {} {}, and wrote {}.", config.label,
                             report::counted(execution.repeat, "time"), written_files(execution)));
  output.deliver(page.text(), report::json_text(execution));
}

}  // namespace

Command exec_command() {
  return {.name = "exec",
          .operands = "CFG --out DIR",
          .least_operands = 1,
          .most_operands = 1,
          .summary = "Run a model on your data, and write its outputs",
          .description =
              "CFG is a config file, an ONNX file or a zoo model. Nothing is measured or "
              "saved. An input that you don't give gets seeded data.",
          .flags = {{"input", "NAME=FILE.npy", "The data for one input. Can be repeated"},
                    {"out", "DIR", "Write the outputs as DIR/0.npy, DIR/1.npy and so on", 'o'},
                    {"repeat", "N", "Run the model N times (default 1)"},
                    set_flag()},
          .examples = {"perfdiff exec model.onnx --input pixels=cat.npy --out outputs"},
          .run = exec};
}

}  // namespace perfdiff::cli
