#include "collector/profile/chrome_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

namespace perfdiff {
namespace {

using TraceJson = nlohmann::ordered_json;

// A host's thread, or a GPU's stream.
struct Track {
  std::optional<int> device;
  int64_t id = 0;

  auto operator<=>(const Track&) const = default;
};

struct Slice {
  Track track;
  Span span;
  std::string_view category;
  std::string_view name;
  TraceJson args;
  std::optional<size_t> launch;  // the slice that enqueued it
  int lane = 0;                  // its thread in the trace
};

std::string_view category_of(GpuEventKind kind) {
  if (kind == GpuEventKind::kernel) return "kernel";
  return kind == GpuEventKind::copy ? "gpu_memcpy" : "gpu_memset";
}

TraceJson args_of(const GpuEvent& event) {
  TraceJson args = {{"device", event.device}, {"stream", event.stream}};
  if (event.bytes) args["bytes"] = *event.bytes;
  if (event.shape) args.update({{"grid", event.shape->grid}, {"block", event.shape->block}});
  return args;
}

// One profile's slices, an outer one before an inner one of the same span.
class SliceList {
 public:
  SliceList(const Profile& profile, int64_t& correlation)
      : profile_(profile), correlation_(correlation) {
    for (const Op& op : profile.ops) {
      if (is_own_part(op)) ranges_with_own_time_.insert(op.name);
    }
    for (const Launch& launch : profile.launches) add_launch(launch);
  }

  std::vector<Slice> slices;

 private:
  static bool is_own_part(const Op& op) { return op.attributes.contains("part"); }

  void add(Track track, Span span, std::string_view category, std::string_view name,
           TraceJson args = {}) {
    span.start_ns += offset_ns_;
    end_ns_ = std::max(end_ns_, end_of(span));
    slices.push_back({track, span, category, name, std::move(args)});
  }

  void add_launch(const Launch& launch) {
    const bool is_first = slices.empty();
    offset_ns_ = end_ns_;
    const bool has_host = !launch.iterations.empty() && !launch.iterations.front().host.empty();
    main_ = {.id = has_host ? launch.iterations.front().host.front().thread : 0};
    // An importer reads the slices of the category "iteration" as calls, and warms up only once.
    if (launch.first_call) {
      add(main_, launch.first_call->span, is_first ? "iteration" : "recording", "first call");
      add_call(*launch.first_call, launch);
    }
    for (const Phase& phase : launch.setup) add(main_, phase.span, "setup", phase.name);
    const bool is_whole = profile_.timing == Timing::totals;
    for (const Iteration& call : launch.iterations) {
      add(main_, call.span, is_whole ? "recording" : "iteration", is_whole ? "recording" : "call");
      add_call(call, launch);
    }
  }

  void add_op(int index, Track track, const Span& span, const Launch& launch) {
    const Op& op = profile_.ops.at(index);
    TraceJson args = {{"kind", name_of(op.kind)}};
    if (!op.scope.empty()) args["scope"] = op.scope;
    for (const Operand& input : op.inputs) args["input_shapes"].push_back(input.shape);
    if (index < std::ssize(launch.choices) && !launch.choices[index].implementation.empty()) {
      args["implementation"] = launch.choices[index].implementation;
    }
    add(track, span, "op", op.name, std::move(args));
  }

  void add_host_event(const HostEvent& event) {
    std::string_view category = "cuda_runtime";
    if (event.kind == HostEventKind::overhead) category = "overhead";
    if (event.kind == HostEventKind::scope) {
      category = ranges_with_own_time_.contains(event.name) ? "range" : "scope";
    }
    add({.id = event.thread}, event.span, category, event.name);
  }

  void add_call(const Iteration& call, const Launch& launch) {
    std::set<std::optional<int>> on_gpu;
    std::set<std::optional<int>> mere_work;  // ops that only stand for a kernel or a copy
    for (const GpuEvent& event : call.gpu) {
      on_gpu.insert(event.op);
      if (event.op && profile_.ops.at(*event.op).name == event.name) mere_work.insert(event.op);
    }
    std::map<std::optional<int>, int64_t> threads;
    for (const HostEvent& event : call.host) {
      if (event.kind != HostEventKind::op) {
        add_host_event(event);
      } else if (event.op && !mere_work.contains(event.op)) {
        threads[event.op] = event.thread;
        add_op(*event.op, {.id = event.thread}, event.span, launch);
      }
    }
    for (const OpSample& sample : call.ops) {
      const bool is_shown = on_gpu.contains(sample.op) ||
                            (!call.host.empty() && is_own_part(profile_.ops.at(sample.op)));
      if (!is_shown) add_op(sample.op, main_, sample.span, launch);
    }
    add_gpu_work(call, threads);
  }

  // A graph's kernels share one launch.
  void add_gpu_work(const Iteration& call, const std::map<std::optional<int>, int64_t>& threads) {
    std::map<std::pair<int64_t, int64_t>, size_t> launches;
    for (const GpuEvent& event : call.gpu) {
      TraceJson args = args_of(event);
      std::optional<size_t> launch;
      if (event.launch) {
        const int64_t thread = threads.contains(event.op) ? threads.at(event.op) : main_.id;
        launch =
            launches.try_emplace({thread, event.launch->start_ns}, slices.size()).first->second;
        if (launch == slices.size()) {
          add({.id = thread}, *event.launch, "cuda_runtime", "launch",
              {{"correlation", ++correlation_}});
        }
        args.update(slices[*launch].args);
      }
      add({event.device, event.stream}, event.span, category_of(event.kind), event.name,
          std::move(args));
      slices.back().launch = launch;
    }
  }

  const Profile& profile_;
  int64_t& correlation_;
  std::set<std::string_view> ranges_with_own_time_;
  Track main_;
  int64_t offset_ns_ = 0;
  int64_t end_ns_ = 0;
};

struct Lane {
  Track track;
  std::vector<const Slice*> open;

  // An op holds its launches, but never another op; GPU work holds nothing.
  bool takes(const Slice& slice) {
    while (!open.empty() && end_of(open.back()->span) <= slice.span.start_ns) open.pop_back();
    return open.empty() || (end_of(slice.span) <= end_of(open.back()->span) && !track.device &&
                            (slice.category != "op" || open.back()->category != "op"));
  }
};

// A viewer drops a slice that straddles another of its thread, so such a one gets a further lane.
std::vector<Lane> share_out_lanes(std::vector<Slice>& slices) {
  std::vector<Slice*> in_order(slices.size());
  std::ranges::transform(slices, in_order.begin(), [](Slice& slice) { return &slice; });
  std::ranges::sort(in_order, {}, [](const Slice* slice) {
    return std::tuple(slice->track, slice->span.start_ns, -slice->span.duration_ns, slice);
  });
  std::vector<Lane> lanes;
  size_t first = 0;  // of this track
  for (Slice* slice : in_order) {
    if (!lanes.empty() && lanes.back().track != slice->track) first = lanes.size();
    size_t lane = first;
    while (lane < lanes.size() && !lanes[lane].takes(*slice)) ++lane;
    if (lane == lanes.size()) lanes.push_back({slice->track});
    lanes[lane].open.push_back(slice);
    slice->lane = static_cast<int>(lane);
  }
  return lanes;
}

class TraceWriter {
 public:
  void add_process(const Profile& profile, const std::string& name) {
    ++process_;
    write({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", name}}}}, 0);
    std::vector<Slice> slices = SliceList(profile, correlation_).slices;
    const std::vector<Lane> lanes = share_out_lanes(slices);
    for (int lane = 0; lane < std::ssize(lanes); ++lane) {
      const auto& [device, id] = lanes[lane].track;
      const std::string title = device ? fmt::format("GPU {} stream {}", *device, id) : "host";
      write({{"ph", "M"}, {"name", "thread_name"}, {"args", {{"name", title}}}}, lane);
    }
    for (const Slice& slice : slices) {
      TraceJson event = event_at("X", slice.category, slice.name, slice);
      event["dur"] = slice.span.duration_ns / 1e3;
      if (!slice.args.is_null()) event["args"] = slice.args;
      write(std::move(event), slice.lane);
      if (slice.launch) write_flow(slices[*slice.launch], slice);
    }
  }

  std::string text() const { return fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", events_); }

 private:
  static TraceJson event_at(std::string_view phase, std::string_view category,
                            std::string_view name, const Slice& slice) {
    return {{"ph", phase}, {"cat", category}, {"name", name}, {"ts", slice.span.start_ns / 1e3}};
  }

  void write_flow(const Slice& from, const Slice& to) {
    TraceJson start = event_at("s", "flow", "launch", from);
    TraceJson end = event_at("f", "flow", "launch", to);
    start["id"] = end["id"] = ++flows_;
    end["bp"] = "e";  // to the slice at that time, and not the next one
    write(std::move(start), from.lane);
    write(std::move(end), to.lane);
  }

  // A viewer takes a thread's id to be unique across processes.
  void write(TraceJson event, int lane) {
    event["pid"] = process_;
    event["tid"] =
        threads_.try_emplace({process_, lane}, first_thread + threads_.size()).first->second;
    if (!events_.empty()) events_ += ",\n";
    events_ += event.dump(-1, ' ', /*ensure_ascii=*/true, TraceJson::error_handler_t::replace);
  }

  static constexpr size_t first_thread = 100;  // past the ids of the processes

  std::string events_;
  std::map<std::pair<int, int>, size_t> threads_;
  int process_ = 0;
  int64_t correlation_ = 0;
  int64_t flows_ = 0;
};

}  // namespace

std::string chrome_trace_text(const std::vector<Profile>& profiles) {
  TraceWriter writer;
  char side = 'A';
  for (const Profile& profile : profiles) {
    writer.add_process(profile, profiles.size() > 1 ? fmt::format("{}: {}", side++, profile.label)
                                                    : profile.label);
  }
  return writer.text();
}

}  // namespace perfdiff
