// The counters that benchmark_app saves as CSV, or prints with -pc.

#include <fmt/format.h>

#include <algorithm>

#include "collector/import/importer.h"
#include "collector/import/openvino/counters.h"
#include "collector/import/table/numbers.h"
#include "collector/import/table/table.h"
#include "collector/import/table/text.h"
#include "collector/profile/limits.h"

namespace perfdiff::importers {
namespace openvino {
namespace {

using namespace table;

Form counter_table() { return {.time = "realtime", .unit_us = 1e3, .others = {"layername"}}; }

Profile read_saved_counters(const InputFile& file) {
  std::vector<Request> requests;
  const std::vector<Table> tables = tables_in(file.content(), counter_table());
  for (const Table& table : tables) {
    Request& request = requests.emplace_back();
    for (const Row& row : table.rows) {
      const std::string name(table.text(row, "layername"));
      const std::string status = lowered(table.text(row, "execstatus"));
      request.is_whole = status.empty() && lowered(name) == "total";
      if (request.is_whole) break;
      request.counters.push_back({.name = name,
                                  .has_run = row.us > 0 || has(status, "executed"),
                                  .layer_type = std::string(table.text(row, "layertype")),
                                  .exec_type = std::string(table.text(row, "exectype")),
                                  .us = row.us});
    }
  }
  Profile profile = profile_of_requests(std::move(requests));
  for (const Table& table : tables) note_broken_rows(profile, table);
  return profile;
}

std::string_view status_in(std::string_view line) {
  if (!has(line, "layerType:") || !has(line, "realTime")) return {};
  return first_held(before(line, "layerType:"), "EXECUTED|NOT_RUN|OPTIMIZED_OUT");
}

// By release: "realTime (ms): 0.706", "realTime: 706" or "realTime: 0:00:00.000706".
std::optional<double> real_time_us(std::string_view line) {
  const std::string_view field = before(after(line, "realTime"), "cpu");
  const double unit_us = microseconds_in(enclosed(field)).value_or(1);
  const std::vector<std::string_view> parts = pieces_of(after(field, ":"), ":");
  if (parts.empty()) return {};
  double time = 0;
  for (const std::string_view part : parts) {
    const std::optional<double> number = number_in(part);
    if (!number) return {};
    time = time * 60 + *number;
  }
  return time * (parts.size() > 1 ? 1e6 : unit_us);
}

// A field that fills its width runs into the next.
std::string field_after(std::string_view line, std::string_view label) {
  return std::string(trimmed(before(before(after(line, label), "realTime"), "execType")));
}

Profile read_printed_counters(const InputFile& file) {
  std::vector<Request> requests(1);
  for (const std::string_view line : log_lines(file.content())) {
    const std::string_view status = status_in(line);
    if (!status.empty()) {
      if (requests.back().is_whole) requests.emplace_back();
      check_op_count(requests.back().counters.size());
      const std::string name(trimmed(before(before(line, "Status."), status)));
      requests.back().counters.push_back(
          {.name = name,
           .has_run = status == "EXECUTED",
           .layer_type = field_after(line, "layerType:"),
           .exec_type = std::string(before(field_after(line, "execType:"), " ")),
           .us = checked_time(real_time_us(line), fmt::format("the realTime of {:.80}", name))});
    } else if (lowered(trimmed(line)).starts_with("total time:")) {
      requests.back().is_whole = true;
    }
  }
  return profile_of_requests(std::move(requests));
}

}  // namespace
}  // namespace openvino

const Importer openvino_counters = {
    .format = "OpenVINO counters report",
    .how_to_record =
        "Run benchmark_app with -hint latency -report_type average_counters -report_folder FOLDER.",
    .recognises =
        [](const InputFile& file) { return has_table(file.content(), openvino::counter_table()); },
    .read = openvino::read_saved_counters,
};

const Importer openvino_log = {
    .format = "OpenVINO benchmark log",
    .how_to_record = "Run benchmark_app with -hint latency -pc, and save all its output.",
    .recognises =
        [](const InputFile& file) {
          return std::ranges::any_of(table::log_lines(file.content()), [](std::string_view line) {
            return !openvino::status_in(line).empty();
          });
        },
    .read = openvino::read_printed_counters,
};

}  // namespace perfdiff::importers
