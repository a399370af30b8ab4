#include <fmt/format.h>

#include <filesystem>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/report/json.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/zoo/zoo.h"

namespace perfdiff::cli {
namespace {

void list_zoo(const Arguments& arguments) {
  const std::vector<model::ZooEntry> entries = model::zoo_entries();
  report::Page page(output_screen());
  for (const model::ZooEntry& entry : entries) {
    page.headline({{fmt::format("{}{}", model::zoo_prefix, entry.name), report::Tone::strong},
                   entry.summary});
    page.paragraph({entry.parameters, report::Tone::faint}, 4);
  }
  page.gap();
  page.paragraph("Set parameters in brackets, quoted from the shell: 'zoo:resnet18(size=160)'");
  Output(arguments, files_in_use(arguments)).deliver(page.text(), report::json_text(entries));
}

std::string zoo_location(const Arguments& arguments) {
  if (arguments.operands.empty()) {
    throw InputError(
        "name a model, as in `perfdiff export zoo:resnet18`. `perfdiff export --list` gives them.");
  }
  const Config config = load_config(arguments.operands[0], arguments.all("set"));
  const std::string& location = config.keys.at("model");
  if (!location.starts_with(model::zoo_prefix)) {
    throw InputError(
        fmt::format("{} is not a zoo model, so there is nothing to export. `perfdiff export "
                    "--list` gives them.",
                    location));
  }
  return location;
}

std::string destination_of(const Arguments& arguments, const std::string& location) {
  if (arguments.operands.size() == 2) {
    if (arguments.has("out")) throw InputError("both FILE and --out name the file. Keep one.");
    return arguments.operands[1];
  }
  if (arguments.has("out")) return *arguments.last("out");
  // A file of this name may well be the user's own trained model.
  std::string file = model::zoo_model_name(location) + ".onnx";
  if (std::filesystem::exists(file)) {
    throw InputError(fmt::format("{0} exists already. To replace it, add --out {0}.", file));
  }
  return file;
}

void export_model(const Arguments& arguments) {
  if (arguments.has("list")) return list_zoo(arguments);
  const std::string location = zoo_location(arguments);
  const report::Export exported{location, destination_of(arguments, location)};
  const OutputFile file(exported.file, {arguments.operands[0]});
  const Output output(arguments, {arguments.operands[0], exported.file});

  file.write_with([&](const auto& path) { model::export_zoo_model(location, path); });
  report::Page page(output_screen());
  page.paragraph(fmt::format("Wrote {} to {}.", location, exported.file));
  output.deliver(page.text(), report::json_text(exported));
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .operands = "MODEL [FILE]",
          .most_operands = 2,
          .summary = "Write a zoo model as an ONNX file",
          .description =
              "MODEL is a zoo model, or a config file that names one. The ONNX file has "
              "seeded weights and a symbolic batch. FILE is NAME.onnx by default.",
          .flags = {{"out", "FILE", "Another way to give FILE", 'o'},
                    {"list", "", "List the zoo's models and their parameters"},
                    set_flag()},
          .examples = {"perfdiff export zoo:resnet18",
                       "perfdiff export 'zoo:bert_tiny(sequence=64)' bert.onnx"},
          .run = export_model};
}

}  // namespace perfdiff::cli
