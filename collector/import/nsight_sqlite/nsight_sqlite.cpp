#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "collector/import/importer.h"
#include "collector/import/nsight_sqlite/export_file.h"
#include "collector/import/pytorch/describe.h"
#include "collector/import/pytorch/operators.h"
#include "collector/import/timelines.h"
#include "collector/profile/limits.h"
#include "collector/trace/names.h"

// An export also holds the process's environment, user and host. No table of those is read.
namespace perfdiff::importers {
namespace nsight {
namespace {

constexpr int64_t push_pop_range = 59;
constexpr int64_t start_end_range = 60;
constexpr int64_t pageable_memory = 0;

// A global id has the thread in its low bits.
int64_t process_of(int64_t global_id) { return global_id >> 24; }

// By CUPTI's number for it.
std::string direction_of(int64_t copy_kind) {
  switch (copy_kind) {
    case 1:
    case 3:
    case 11: return "host to device";
    case 2:
    case 4:
    case 12: return "device to host";
    case 9: return "host to host";
    case 0: return "copy";
    default: return "device to device";
  }
}

// "cudaMemcpy" for "cudaMemcpy_v3020"
std::string without_version(const std::string& name) { return name.substr(0, name.find('_', 2)); }

// emit_nvtx numbers each range that it opens.
bool is_pytorch_op(std::string_view name) {
  const std::string_view bare = trace::bare_name(name);
  return pytorch::names_an_op(bare) && (bare != name || name.starts_with("aten::"));
}

class ExportReader {
 public:
  explicit ExportReader(const InputFile& file) : file_(file.content()) {
    file_.for_each("StringIds", {"id", "value"},
                   [&](const Row& row) { strings_[row.number_or_zero(0)] = row.text(1); });
  }

  Profile read() && {
    read_ranges();
    read_calls();
    read_work();
    add_activity(std::move(activities_), trace_, losses_);
    if (unfinished_ > 0) {
      losses_.push_back(
          {"some events", fmt::format("the recording ended during {} of them", unfinished_)});
    }
    trace::Tabulation tabulation = trace::tabulate(trace_);
    for (Op& op : tabulation.profile.ops) {
      if (!pytorch::onnx_types_of(op.name).empty()) pytorch::describe_by_name(op);
    }
    Profile profile = imported_profile(std::move(tabulation), losses_);
    profile.kernels = kernels_;
    profile.environment = {.runtime = "nvtx", .gpu = gpu_in_use()};
    return profile;
  }

 private:
  // The span of one that did not finish has a negative length.
  void for_each_event(const char* table, std::vector<const char*> columns,
                      const std::function<void(const Row&, const Span&)>& visit) {
    columns.insert(columns.end(), {"start", "end"});
    const int end = static_cast<int>(columns.size()) - 1;
    file_.for_each(table, columns, [&](const Row& row) {
      const int64_t start_ns = row.number_or_zero(end - 1);
      const std::optional<int64_t> end_ns = row.number(end);
      if (!end_ns || *end_ns < start_ns) return visit(row, {start_ns, -1});
      spans_.add(start_ns, static_cast<double>(*end_ns) - start_ns);
      visit(row, {start_ns, *end_ns - start_ns});
    });
  }

  bool is_finished(const Span& span) {
    if (span.duration_ns < 0) ++unfinished_;
    return span.duration_ns >= 0;
  }

  const std::string& string_at(const Row& row, int column) {
    return strings_[row.number(column).value_or(-1)];
  }

  void read_ranges() {
    const auto add = [&](const Row& row, const Span& span) {
      const int64_t type = row.number_or_zero(0);
      if ((type != push_pop_range && type != start_end_range) || !is_finished(span)) return;
      trace::Range range{.name = row.number(2) ? string_at(row, 2) : row.text(1),
                         .span = span,
                         .thread = row.number_or_zero(3),
                         .is_stacked = type == push_pop_range};
      if (is_pytorch_op(range.name)) range.role = trace::Role::op;
      trace_.ranges.push_back(std::move(range));
    };
    for_each_event("NVTX_EVENTS", {"eventType", "text", "textId", "globalTid"}, add);
    // Rows are in the order of their starts, so the outer of two equal ranges came first.
    std::ranges::reverse(trace_.ranges);
  }

  void read_calls() {
    const auto add = [&](const Row& row, const Span& span) {
      if (!is_finished(span)) return;
      const int64_t thread = row.number_or_zero(1);
      activities_[process_of(thread)].calls.push_back(
          {without_version(string_at(row, 0)), span, thread,
           static_cast<uint32_t>(row.number_or_zero(2))});
    };
    for_each_event("CUPTI_ACTIVITY_KIND_RUNTIME", {"nameId", "globalTid", "correlationId"}, add);
  }

  // `fill_in` finds its `columns` from 0 on.
  void read_work_in(const char* table, std::vector<const char*> columns,
                    const std::function<void(const Row&, gpu::Work&)>& fill_in) {
    const int shared = static_cast<int>(columns.size());
    columns.insert(columns.end(), {"globalPid", "correlationId", "deviceId", "streamId"});
    for_each_event(table, columns, [&](const Row& row, const Span& span) {
      if (!is_finished(span)) return;
      gpu::Work work{.event = {.span = span,
                               .device = static_cast<int>(row.number_or_zero(shared + 2)),
                               .stream = row.number_or_zero(shared + 3)},
                     .correlation = static_cast<uint32_t>(row.number_or_zero(shared + 1))};
      fill_in(row, work);
      activities_[process_of(row.number_or_zero(shared))].work.push_back(std::move(work));
    });
  }

  void fill_in_kernel(const Row& row, GpuEvent& kernel) {
    kernel.name = string_at(row, row.number(0) ? 0 : 1);
    const auto sizes = [&](int first) {
      return std::array{row.number_or_zero(first), row.number_or_zero(first + 1),
                        row.number_or_zero(first + 2)};
    };
    if (row.number(2)) kernel.shape = {sizes(2), sizes(5), row.number(8)};
    ++kernels_.count;
    kernels_.duration_ns += kernel.span.duration_ns;
  }

  void read_work() {
    read_work_in("CUPTI_ACTIVITY_KIND_KERNEL",
                 {"demangledName", "shortName", "gridX", "gridY", "gridZ", "blockX", "blockY",
                  "blockZ", "registersPerThread"},
                 [&](const Row& row, gpu::Work& work) { fill_in_kernel(row, work.event); });
    read_work_in("CUPTI_ACTIVITY_KIND_MEMCPY", {"bytes", "copyKind", "dstKind"},
                 [](const Row& row, gpu::Work& work) {
                   work.event.kind = GpuEventKind::copy;
                   work.event.name = direction_of(row.number_or_zero(1));
                   work.event.bytes = row.number(0);
                   work.blocks_host = row.number(2) == pageable_memory;
                 });
    read_work_in("CUPTI_ACTIVITY_KIND_MEMSET", {"bytes"}, [](const Row& row, gpu::Work& work) {
      work.event.kind = GpuEventKind::fill;
      work.event.name = "fill";
      work.event.bytes = row.number(0);
    });
  }

  std::optional<Gpu> gpu_in_use() const {
    std::optional<Gpu> gpu;
    const auto take = [&](const Row& row) {
      if (trace_.work.empty() || row.number(0) != trace_.work.front().event.device) return;
      gpu = {.name = row.text(1), .multiprocessors = row.number(2), .memory_bytes = row.number(3)};
      if (row.number(4)) gpu->compute_capability = row.text(4) + "." + row.text(5);
    };
    file_.for_each("TARGET_INFO_GPU",
                   {"id", "name", "smCount", "totalMemory", "computeMajor", "computeMinor"}, take);
    return gpu;
  }

  ExportFile file_;
  std::unordered_map<int64_t, std::string> strings_;
  trace::Trace trace_{.most_ranges = most_imported_ranges};
  std::map<int64_t, gpu::Activity> activities_;  // by process
  KernelTotals kernels_;
  SpanCheck spans_;
  std::vector<Loss> losses_;
  size_t unfinished_ = 0;
};

bool is_export(const InputFile& file) {
  const std::string_view bytes = file.content();
  return bytes.starts_with("SQLite format 3") && bytes.find("StringIds") != std::string_view::npos;
}

}  // namespace
}  // namespace nsight

constinit const Importer nsight_export{
    .format = "Nsight Systems export",
    .how_to_record =
        "Run `nsys profile --trace=cuda,nvtx --export=sqlite COMMAND`, with an NVTX "
        "range around each iteration.",
    .recognises = nsight::is_export,
    .read = [](const InputFile& file) { return nsight::ExportReader(file).read(); }};

}  // namespace perfdiff::importers
