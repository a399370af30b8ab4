// The times that trtexec exports or prints.

#include <fmt/format.h>

#include <cmath>

#include "collector/import/averages.h"
#include "collector/import/importer.h"
#include "collector/import/table/json.h"
#include "collector/import/table/numbers.h"
#include "collector/import/table/table.h"
#include "collector/import/table/text.h"
#include "collector/import/tensorrt/names.h"
#include "collector/profile/limits.h"

namespace perfdiff::importers {
namespace tensorrt {
namespace {

using namespace table;

constexpr std::string_view how_to_profile =
    "Run trtexec with --profilingVerbosity=detailed --separateProfileRun "
    "--exportProfile=NAME.profile.json --exportLayerInfo=NAME.layers.json.";

Form layer_table() { return {.time = "avg|avgtime", .unit_us = 1e3, .others = {"layer", "time%"}}; }

Profile profile_of_layers(std::vector<TimedOp> layers, std::optional<double> total_us = {}) {
  Profile profile = profile_of_rows(std::move(layers), Timing::averages, total_us);
  profile.environment.runtime = "tensorrt";
  profile.losses.push_back(
      {std::string(layer_facts),
       "they are in the layer info: build with --profilingVerbosity=detailed, and save it beside "
       "the profile with --exportLayerInfo=NAME.layers.json"});
  return profile;
}

std::string_view head_of_list(const InputFile& file) {
  const std::string_view head = trimmed(file.content().substr(0, 8192));
  return head.starts_with('[') && is_json(file.content()) ? head : std::string_view();
}

bool is_exported_profile(const InputFile& file) {
  const std::string_view head = head_of_list(file);
  return has(head, "\"averageMs\"") || key_of(before(head, ":")) == "count";
}

std::optional<double> milliseconds_at(const Json& value) {
  const std::optional<double> ms = number_of(value);
  return ms ? std::optional(*ms * 1e3) : std::nullopt;
}

Profile read_exported_profile(const InputFile& file) {
  simdjson::dom::parser parser;
  std::vector<TimedOp> layers;
  const std::vector<Json> records = items_of(parsed(parser, file));
  check_op_count(std::max<size_t>(records.size(), 1) - 1);  // the first counts the iterations
  for (const Json& record : records) {
    const std::string_view name = text_of(record["name"]);
    if (name.empty() && number_of(record["count"])) continue;
    const std::string what = fmt::format("the averageMs of layer {}", layers.size() + 1);
    layers.push_back({layer_named(name), checked_time(milliseconds_at(record["averageMs"]), what)});
  }
  return profile_of_layers(std::move(layers));
}

void add_device(Environment& environment, std::string_view log) {
  environment.runtime_version = after(log, "TensorRT version:");
  const std::string_view name = after(log, "Selected Device:");
  if (name.empty()) return;
  environment.gpu = Gpu{.name = std::string(name),
                        .compute_capability = std::string(after(log, "Compute Capability:"))};
  const std::vector<int64_t> multiprocessors = integers_in(after(log, " SMs:"));
  if (!multiprocessors.empty()) environment.gpu->multiprocessors = multiprocessors.front();
}

Profile read_printed_profile(const InputFile& file) {
  const std::vector<Table> tables = tables_in(file.content(), layer_table());
  const Table& table = tables.back();
  std::vector<TimedOp> layers;
  for (const Row& row : table.rows) {
    const std::string_view name = table.text(row, "layer");
    if (lowered(name) == "total") break;
    layers.push_back({layer_named(name), row.us});
  }
  std::optional<double> total_us =
      leading_number(after(after(table.preamble, "GPU Compute Time: min"), "mean = "));
  if (total_us) total_us = checked_time(*total_us * 1e3, "the mean GPU compute time");
  Profile profile = profile_of_layers(std::move(layers), total_us);
  note_missing_rows(profile, table, "time%");
  note_other_tables(profile, tables.size() - 1);
  add_device(profile.environment, table.preamble);
  return profile;
}

bool add_times(Profile& profile, const InputFile& file) {
  if (profile.environment.runtime != "tensorrt") return false;
  simdjson::dom::parser parser;
  const std::vector<Json> calls = items_of(parsed(parser, file));
  if (calls.empty()) return false;
  double sum_us = 0;
  for (const Json& call : calls)
    sum_us += checked_time(milliseconds_at(call["computeMs"]), "one of its computeMs");
  profile.launches.front().iterations.front().span.duration_ns =
      std::llround(sum_us * 1e3 / static_cast<double>(calls.size()));
  return true;
}

}  // namespace
}  // namespace tensorrt

const Importer tensorrt_profile = {
    .format = "TensorRT profile",
    .how_to_record = tensorrt::how_to_profile,
    .recognises = tensorrt::is_exported_profile,
    .read = tensorrt::read_exported_profile,
};

const Importer tensorrt_log = {
    .format = "trtexec log",
    .how_to_record = "Run trtexec with --dumpProfile --separateProfileRun, and save its output.",
    .recognises =
        [](const InputFile& file) { return has_table(file.content(), tensorrt::layer_table()); },
    .read = tensorrt::read_printed_profile,
};

const Companion tensorrt_times = {
    .format = "TensorRT times",
    .goes_with = "It goes with the file that trtexec writes with --exportProfile.",
    .recognises =
        [](const InputFile& file) {
          return table::has(tensorrt::head_of_list(file), "\"computeMs\"");
        },
    .add_to = tensorrt::add_times,
};

}  // namespace perfdiff::importers
