// The debug executor's table, and the profiler's report as a table, CSV or JSON.

#include <fmt/format.h>

#include <functional>

#include "collector/import/flops.h"
#include "collector/import/importer.h"
#include "collector/import/table/json.h"
#include "collector/import/table/numbers.h"
#include "collector/import/table/table.h"
#include "collector/import/table/text.h"
#include "collector/import/tvm/build_log.h"
#include "collector/import/tvm/functions.h"
#include "collector/profile/limits.h"

namespace perfdiff::importers {
namespace tvm {
namespace {

using namespace table;

Form debug_table() { return {.time = "time", .others = {"nodename", "ops", "time%"}}; }

// Its last rows fill only these two.
Form report_table() { return {.time = "duration", .others = {"name"}}; }

Profile profile_of_calls(std::vector<TimedOp> calls, std::optional<double> total_us = {}) {
  Profile profile = profile_of_rows(std::move(calls), Timing::averages, total_us);
  profile.environment.runtime = "tvm";
  return profile;
}

// The warnings above an earlier table may be of another build.
void add_surrounding_log(Profile& profile, const std::vector<Table>& tables) {
  add_warnings(profile, fmt::format("{}{}", tables.back().preamble, tables.back().rest));
  note_other_tables(profile, tables.size() - 1);
}

Profile read_debug_table(const InputFile& file) {
  const std::vector<Table> tables = tables_in(file.content(), debug_table());
  const Table& table = tables.back();
  std::vector<TimedOp> calls;
  Table once_each = table;
  once_each.rows.clear();
  for (const Row& row : table.rows) {
    const std::string_view node = table.text(row, "nodename");
    if (key_of(node) == "totaltime") break;
    // A node has a row for each of its outputs, all with its whole time.
    const bool is_further_output = !calls.empty() && calls.back().op.name == node &&
                                   static_cast<double>(calls.back().op.outputs.size()) <
                                       table.number(row, "outputs").value_or(1);
    if (!is_further_output) {
      calls.push_back(call_of(node, table.text(row, "ops"), row.us));
      once_each.rows.push_back(row);
    }
    Op& op = calls.back().op;
    op.outputs.push_back(data_of(op, "", integers_in(table.text(row, "shape"))));
  }
  Profile profile = profile_of_calls(std::move(calls));
  note_missing_rows(profile, once_each, "time%");
  add_surrounding_log(profile, tables);
  return profile;
}

// The text under a key, in one row of a report.
using Metrics = std::function<std::string_view(std::string_view key)>;

// The arguments read "float32[1, 3, 8, 8], float32[4, 3, 3, 3], ...", and end with the output.
void add_arguments(Op& op, const Metrics& metrics) {
  const std::vector<std::string_view> arguments = outer_pieces_of(metrics("argumentshapes"), ",");
  if (arguments.front().empty()) return;
  const auto first_of = [&](std::string_view key, std::string_view other) {
    return metrics(metrics(key).empty() ? other : key);
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view dtype = before(arguments[i], "[");
    std::vector<int64_t> shape = integers_in(enclosed(arguments[i]));
    if (i + 1 == arguments.size()) {
      const std::string_view layout = metrics("dstlayout").empty()
                                          ? first_of("outlayout", "datalayout|layout")
                                          : metrics("dstlayout");
      op.outputs.push_back(data_of(op, layout, std::move(shape), dtype));
    } else if (i == 0) {
      op.inputs.push_back(
          data_of(op, first_of("srclayout", "datalayout|layout"), std::move(shape), dtype));
    } else if (i == 1 && op.kind == OpKind::conv && !has(op.type, "winograd")) {
      op.inputs.push_back(filters_in(metrics("kernellayout"), std::move(shape), dtype));
    } else {
      op.inputs.push_back(tensor_in("", std::move(shape), dtype));
    }
  }
  add_derived_facts(op);
}

TimedOp reported_call(const Metrics& metrics, double us, double count) {
  TimedOp call = call_of(metrics("name"), metrics("name"), us);
  const std::string_view device = metrics("device");  // "cuda0"
  call.op.device = device.substr(0, device.find_last_not_of("0123456789") + 1);
  if (call.op.device == "gpu") call.op.device = "cuda";
  add_arguments(call.op, metrics);
  if (count > 1) {
    call.op.attributes["calls"] = fmt::format("{:.0f}", count);
    if (call.op.flops) *call.op.flops *= count;
    if (const auto bytes = bytes_of(call.op)) call.op.bytes = *bytes * count;
  }
  return call;
}

void set_threads(Profile& profile, std::optional<double> threads) {
  if (threads && *threads >= 1 && *threads < 1e6)
    profile.environment.threads = static_cast<int>(*threads);
}

// Each device has a total, which is 0 where it was not taken.
void keep_longest(std::optional<double>& total_us, double us) {
  if (us > total_us.value_or(0)) total_us = us;
}

Profile read_report_table(const InputFile& file) {
  const std::vector<Table> tables = tables_in(file.content(), report_table());
  const Table& table = tables.back();
  std::vector<TimedOp> calls;
  std::optional<double> total_us;
  bool has_ended = false;
  for (const Row& row : table.rows) {
    const std::string name = lowered(table.text(row, "name"));
    has_ended = has_ended || name == "sum" || name == "total";
    if (name == "total") keep_longest(total_us, row.us);
    if (has_ended) continue;
    calls.push_back(reported_call([&](std::string_view key) { return table.text(row, key); },
                                  row.us, table.number(row, "count").value_or(1)));
  }
  Profile profile = profile_of_calls(std::move(calls), total_us);
  set_threads(profile, leading_number(after(table.rest, "Number of threads:")));
  note_broken_rows(profile, table);
  if (table.is_aligned && !has_ended)
    profile.losses.push_back(
        {"the end of the table", "it has no Total row, so it is cut off", /*is_of_samples=*/true});
  add_surrounding_log(profile, tables);
  return profile;
}

bool is_report_table(const InputFile& file) {
  Form form = report_table();
  form.others.insert(form.others.end(), {"percent", "count"});
  return has_table(file.content(), form);
}

double reported_us(const Json& metrics) {
  return checked_time(number_of(metrics["Duration (us)"]["microseconds"]), "one of its durations");
}

std::vector<std::pair<std::string, Json>> members_of(const Json& value) {
  std::vector<std::pair<std::string, Json>> members;
  simdjson::dom::object object;
  if (value.get(object) != simdjson::SUCCESS) return members;
  for (const auto [key, member] : object)
    members.emplace_back(key_of(key), simdjson::dom::element(member));
  return members;
}

Profile read_report_json(const InputFile& file) {
  simdjson::dom::parser parser;
  const Json report = parsed(parser, file);
  std::vector<TimedOp> calls;
  const std::vector<Json> listed = items_of(report["calls"]);
  check_op_count(listed.size());
  calls.reserve(listed.size());
  for (const Json& call : listed) {
    const auto members = members_of(call);
    const auto metrics = [&](std::string_view keys) {
      for (const auto& [key, member] : members) {
        if (is_one_of(key, keys)) return text_of(member["string"]);
      }
      return std::string_view();
    };
    calls.push_back(
        reported_call(metrics, reported_us(call), number_of(call["Count"]["count"]).value_or(1)));
  }
  std::optional<double> total_us;
  for (const auto& [device, totals] : members_of(report["device_metrics"]))
    keep_longest(total_us, reported_us(totals));
  Profile profile = profile_of_calls(std::move(calls), total_us);
  set_threads(profile, number_of(report["configuration"]["Number of threads"]["count"]));
  return profile;
}

bool is_report_json(const InputFile& file) {
  const std::string_view head = trimmed(file.content().substr(0, 8192));
  return head.starts_with('{') && has(head, "\"calls\"") && has(head, "\"microseconds\"");
}

constexpr std::string_view how_to_report =
    "Make the module with debug_executor.create(), and save what its profile() returns.";

}  // namespace
}  // namespace tvm

const Importer tvm_debug_table = {
    .format = "TVM debug table",
    .how_to_record =
        "Make the module with debug_executor.create(), and save what its run() prints.",
    .recognises =
        [](const InputFile& file) { return has_table(file.content(), tvm::debug_table()); },
    .read = tvm::read_debug_table,
};

const Importer tvm_report = {
    .format = "TVM profiling report",
    .how_to_record = tvm::how_to_report,
    .recognises = tvm::is_report_table,
    .read = tvm::read_report_table,
};

const Importer tvm_json_report = {
    .format = "TVM profiling report",
    .how_to_record = tvm::how_to_report,
    .recognises = tvm::is_report_json,
    .read = tvm::read_report_json,
};

}  // namespace perfdiff::importers
