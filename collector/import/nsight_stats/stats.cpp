// The reports of `nsys stats`, as text or CSV.

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "collector/import/averages.h"
#include "collector/import/importer.h"
#include "collector/import/table/table.h"
#include "collector/import/table/text.h"
#include "collector/profile/limits.h"
#include "collector/trace/names.h"
#include "compiler_core/model/error.h"

namespace perfdiff::importers {
namespace nsight_stats {
namespace {

using namespace table;

constexpr std::string_view kernel_column = "name|kernelname";

Form summary_of(std::string_view count, std::string_view name) {
  return {.time = "totaltime", .unit_us = 1e-3, .others = {count, name}};
}

// What adds up under one name.
struct Tally {
  double us = 0;
  double calls = 0;
};

// By name, since the order in which they ran is not known, and so that two files list them alike.
using Tallies = std::map<std::string, Tally>;

void add_to(Tallies& tallies, std::string_view name, double us, double calls) {
  Tally& tally = tallies[std::string(name)];
  tally.us += us;
  tally.calls += calls;
  check_op_count(tallies.size());
}

// "[CUDA memcpy Host-to-Device]", "[CUDA memset]"
bool is_memory_work(std::string_view name) { return lowered(name).starts_with("[cuda mem"); }

Op op_named(const std::string& name, const Tally& tally) {
  Op op{.name = name,
        .attributes = {{"calls", fmt::format("{:.0f}", tally.calls)}},
        .device = "cuda"};
  if (!is_memory_work(name)) return op;
  const bool is_upload = has_any(key_of(name), "htod|hosttodevice");
  const bool is_download = has_any(key_of(name), "dtoh|devicetohost");
  op.kind = is_upload || is_download ? OpKind::reorder : OpKind::move;
  if (op.kind == OpKind::reorder)
    op.attributes["copy"] = is_upload ? "host to device" : "device to host";
  return op;
}

Profile profile_of_tallies(const Tallies& tallies, std::optional<double> total_us = {}) {
  std::vector<TimedOp> rows;
  rows.reserve(tallies.size());
  for (const auto& [name, tally] : tallies) rows.push_back({op_named(name, tally), tally.us});
  return profile_of_rows(std::move(rows), Timing::totals, total_us);
}

// A row is a kernel's total, or in a trace one launch of it.
Profile read_kernels(const Table& table) {
  Tallies tallies;
  int cut_names = 0;
  for (const Row& row : table.rows) {
    if (lowered(table.text(row, "category")) == "cuda_api") continue;
    const std::string_view name = table.text(row, "name|kernelname|operation");
    cut_names += name.ends_with("…") ? 1 : 0;
    add_to(tallies, name, row.us, table.number(row, "instances").value_or(1));
  }
  Profile profile = profile_of_tallies(tallies);
  Tally kernels;
  for (const auto& [name, tally] : tallies) {
    if (!is_memory_work(name)) kernels = {kernels.us + tally.us, kernels.calls + tally.calls};
  }
  profile.kernels = KernelTotals{std::llround(kernels.calls), std::llround(kernels.us * 1e3)};
  if (cut_names > 0) {
    profile.losses.push_back({fmt::format("the full names in {} rows", cut_names),
                              "text reports shorten them, and --format csv does not"});
  }
  if (table.has("device") && !table.rows.empty()) {
    const std::string_view device = table.text(table.rows.front(), "device");  // "NVIDIA L4 (0)"
    profile.environment.gpu = Gpu{.name = std::string(device.substr(0, device.rfind(" (")))};
  }
  return profile;
}

// A row is the total of one kernel within one range, or within none.
Profile read_kernels_by_range(const Table& table) {
  Tallies ranges;
  Tallies loose_kernels;
  double total_us = 0;
  for (const Row& row : table.rows) {
    const std::string_view range = trace::bare_name(table.text(row, "nvtxrange"));
    add_to(range.empty() ? loose_kernels : ranges,
           range.empty() ? table.text(row, kernel_column) : range, row.us,
           table.number(row, "kerninst").value_or(1));
    total_us += row.us;
  }
  if (ranges.empty()) return profile_of_tallies(loose_kernels);
  Profile profile = profile_of_tallies(ranges, total_us);
  profile.warnings.emplace_back(
      "A kernel counts once for each NVTX range around it, so where ranges nest the total is too "
      "high. The cuda_gpu_kern_sum report counts each once.");
  if (!loose_kernels.empty()) {
    profile.losses.push_back({fmt::format("{} kernels outside every range", loose_kernels.size()),
                              "their time counts only in the total"});
  }
  return profile;
}

Profile read_ranges(const Table& table) {
  Tallies ranges;
  for (const Row& row : table.rows) {
    add_to(ranges, trace::bare_name(table.text(row, "range")), row.us,
           table.number(row, "instances").value_or(1));
  }
  Profile profile = profile_of_tallies(ranges);
  for (Op& op : profile.ops) op.device.clear();
  profile.warnings.emplace_back(
      "These are the host's times for NVTX ranges. They leave out GPU work that ends later, and "
      "count nested ranges twice. The cuda_gpu_kern_sum report has the GPU's times.");
  return profile;
}

struct Report {
  Form form;
  Profile (*read)(const Table& table) = nullptr;
};

// One file can hold many. The first of these that it has is read.
std::vector<Report> reports() {
  Form with_copies = summary_of("instances", "operation");
  with_copies.others.emplace_back("category");
  return {
      {summary_of("instances", kernel_column), read_kernels},
      {with_copies, read_kernels},
      {{.time = "duration",
        .unit_us = 1e-3,
        .others = {"start", "strm", "name"},
        .has_row_per_call = true},
       read_kernels},
      {summary_of("kerninst", kernel_column), read_kernels_by_range},
      {summary_of("instances", "range"), read_ranges},
  };
}

// What nsys printed in place of a report, if it did.
std::string_view complaint_in(std::string_view text) {
  if (text.size() > 65536 || log_lines(text).empty()) return {};
  if (!has_any(text, ".nsys-rep|.qdrep|.sqlite|nsys ")) return {};
  const std::string_view mark = first_held(text, "ERROR:|SKIPPED:|NOTICE:");
  return mark.empty() ? mark : after(text, mark);
}

bool is_stats(const InputFile& file) {
  for (const Report& report : reports()) {
    if (has_table(file.content(), report.form)) return true;
  }
  return has_table(file.content(), summary_of("numcalls|count", "name|operation")) ||
         !complaint_in(file.content()).empty();
}

Profile read_stats(const InputFile& file) {
  for (const Report& report : reports()) {
    const std::vector<Table> tables = tables_in(file.content(), report.form);
    if (tables.empty()) continue;
    Profile profile = report.read(tables.back());
    note_missing_rows(profile, tables.back(), "time%");
    note_other_tables(profile, tables.size() - 1);
    return profile;
  }
  const std::string_view complaint = complaint_in(file.content());
  if (complaint.empty()) throw InputError("it has no table of kernels or of NVTX ranges.");
  throw InputError(fmt::format("it has no table of kernels, as nsys said \"{:.200}\".", complaint));
}

}  // namespace
}  // namespace nsight_stats

const Importer nsight_stats_report = {
    .format = "nsys stats report",
    .how_to_record =
        "Run `nsys profile --trace=cuda,nvtx -o NAME COMMAND`, then `nsys stats "
        "--force-export=true "
        "--report cuda_gpu_kern_sum --format csv -o NAME NAME.nsys-rep`.",
    .recognises = nsight_stats::is_stats,
    .read = nsight_stats::read_stats,
};

}  // namespace perfdiff::importers
