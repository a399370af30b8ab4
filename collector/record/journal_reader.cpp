#include "collector/record/journal_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <set>

#include "collector/gpu/correlate.h"
#include "collector/journal/format.h"

namespace perfdiff::record {
namespace {

using journal::EntryHeader;
using journal::Kind;

constexpr size_t open_ranges_named = 3;
// Within these, no sum of a recording's times or counts overflows.
constexpr int64_t longest_run_ns = int64_t{1} << 55;  // over a year
constexpr int64_t most_total_ns = int64_t{1} << 58;
constexpr int64_t most_missed = int64_t{1} << 32;

// The program could have written anything over its journal, so a read never passes the end.
template <typename Plain>
Plain take(std::string_view& bytes) {
  Plain plain;
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&plain), sizeof(plain)));
  return plain;
}

std::string text_in(std::string_view bytes) {
  return std::string(bytes.substr(0, bytes.find('\0')));
}

std::string first_bytes(const std::filesystem::path& file, size_t count) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(file, error);
  std::string bytes(error ? 0 : std::min<uintmax_t>(count, size), '\0');
  std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::optional<int64_t> if_known(int64_t number) {
  return number < 0 ? std::nullopt : std::optional(number);
}

gpu::Work work_of(const journal::WorkBody& body, std::string name) {
  GpuEvent event{.kind = static_cast<GpuEventKind>(body.kind),
                 .name = std::move(name),
                 .span = body.span,
                 .device = body.device,
                 .stream = body.stream,
                 .bytes = if_known(body.bytes)};
  if (body.grid.front() != journal::unknown) {
    event.shape = {body.grid, body.block, if_known(body.registers), if_known(body.shared_bytes)};
  }
  return {std::move(event), body.correlation, body.blocks_host != 0};
}

// What one process has written so far.
struct ProcessLog {
  std::map<std::pair<int32_t, uint64_t>, std::vector<trace::Range>> stacks;  // by thread and domain
  std::map<uint64_t, trace::Range> started;                                  // by id
  gpu::Activity activity;
  bool is_tracing = false;
};

class Replay {
 public:
  explicit Replay(int64_t epoch_ns) : epoch_ns_(epoch_ns) {}

  void read_segment(std::string_view bytes) {
    if (bytes.empty()) lacked_room_ = true;  // a process made the file, and could not fill it
    dropped_ += take<journal::SegmentHeader>(bytes).dropped;
    while (bytes.size() >= sizeof(EntryHeader)) {
      std::string_view entry = bytes;
      const auto header = take<EntryHeader>(entry);
      // Space that was claimed and never written is all zeros.
      const bool is_whole = header.bytes >= sizeof(header) && header.bytes <= bytes.size();
      if (is_whole) read_entry(header, entry.substr(0, header.bytes - sizeof(header)));
      bytes.remove_prefix(is_whole ? header.bytes : journal::entry_alignment);
    }
  }

  Journal finish() {
    for (auto& [process, log] : processes_) {
      add_gpu_losses(log);
      add_gpu_activity(log.activity);
    }
    add_loss_of_open_ranges();
    if (damaged_ > 0) {
      journal_.losses.push_back(
          {"some events",
           fmt::format("{} held impossible values, so the program may have written over memory "
                       "that is not its own",
                       damaged_),
           /*is_of_samples=*/true});
    }
    if (dropped_ > 0) {
      journal_.losses.push_back(
          {"the end of the run",
           fmt::format("{} events did not fit: a process may write {} MB, if the temporary folder "
                       "has room. Record a shorter run, or set TMPDIR",
                       dropped_, journal::most_segments * journal::segment_bytes >> 20),
           /*is_of_samples=*/true});
    } else if (lacked_room_) {
      journal_.losses.push_back({"all events of a process",
                                 "the temporary folder had no room. Set TMPDIR to one that has",
                                 /*is_of_samples=*/true});
    }
    return std::move(journal_);
  }

 private:
  bool expect(bool is_possible) {
    if (!is_possible) ++damaged_;
    return is_possible;
  }

  bool is_in_run(int64_t ns) const {
    return ns > epoch_ns_ - longest_run_ns && ns < epoch_ns_ + longest_run_ns;
  }

  bool admits(int64_t duration_ns) {
    if (!expect(duration_ns >= 0 && duration_ns < most_total_ns - total_ns_)) return false;
    total_ns_ += duration_ns;
    return true;
  }

  bool admits(const Span& span) {
    return expect(is_in_run(span.start_ns)) && admits(span.duration_ns);
  }

  void read_entry(const EntryHeader& header, std::string_view rest) {
    ProcessLog& log = processes_[header.process];
    switch (header.kind) {
      case Kind::push:
      case Kind::pop:
      case Kind::start:
      case Kind::end: return read_mark(header, rest, log);
      case Kind::tracing_began:
      case Kind::tracing_ended: log.is_tracing = header.kind == Kind::tracing_began; return;
      case Kind::tracing_failed:
        return journal_.losses.push_back({"GPU activity", text_in(rest), /*is_of_samples=*/true});
      default: return read_activity(header.kind, rest, log.activity);
    }
  }

  // A pop or an end with nothing to close, as in a forked child, is passed over.
  void read_mark(const EntryHeader& header, std::string_view rest, ProcessLog& log) {
    const auto mark = take<journal::Mark>(rest);
    if (!expect(is_in_run(mark.ns))) return;
    const int64_t ns = mark.ns - epoch_ns_;
    const auto close = [&](trace::Range& range) {
      range.span.duration_ns = std::max<int64_t>(ns - range.span.start_ns, 0);
      if (admits(range.span.duration_ns)) journal_.trace.ranges.push_back(std::move(range));
    };
    if (header.kind == Kind::push) {
      log.stacks[{header.thread, mark.key}].push_back({text_in(rest), {ns}, header.thread});
    } else if (header.kind == Kind::start) {
      log.started[mark.key] = {text_in(rest), {ns}, header.thread, /*is_stacked=*/false};
    } else if (header.kind == Kind::end) {
      if (auto entry = log.started.extract(mark.key)) close(entry.mapped());
    } else if (auto& stack = log.stacks[{header.thread, mark.key}]; !stack.empty()) {
      close(stack.back());
      stack.pop_back();
    }
  }

  void read_activity(Kind kind, std::string_view rest, gpu::Activity& activity) {
    if (kind == Kind::work) {
      const auto body = take<journal::WorkBody>(rest);
      const bool is_a_kind = body.kind >= 0 && body.kind <= static_cast<int>(GpuEventKind::fill);
      if (!expect(is_a_kind) || !admits(body.span)) return;
      activity.work.push_back(work_of(body, text_in(rest)));
    } else if (kind == Kind::call) {
      const auto body = take<journal::CallBody>(rest);
      if (!admits(body.span)) return;
      activity.calls.push_back({text_in(rest), body.span, body.thread, body.correlation});
    } else if (kind == Kind::overhead) {
      const auto body = take<journal::CallBody>(rest);
      if (!admits(body.span)) return;
      activity.overheads.push_back(
          {HostEventKind::overhead, text_in(rest), body.span, std::nullopt, body.thread});
    } else if (kind == Kind::device) {
      const auto body = take<journal::DeviceBody>(rest);
      activity.devices[body.number] = {
          text_in(rest), text_in({body.compute_capability.data(), body.compute_capability.size()}),
          if_known(body.multiprocessors), if_known(body.memory_bytes)};
    } else if (kind == Kind::missed) {
      const auto body = take<journal::MissedBody>(rest);
      activity.dropped += std::clamp<int64_t>(body.dropped, 0, most_missed);
      activity.untimed += std::clamp<int64_t>(body.untimed, 0, most_missed);
    }
  }

  void add_gpu_losses(const ProcessLog& log) {
    for (Loss& loss : gpu::losses_of(log.activity)) journal_.losses.push_back(std::move(loss));
    if (!log.is_tracing) return;
    journal_.losses.push_back(
        {"the last GPU activity",
         "a process that used CUDA was killed, crashed or called _exit, so CUPTI did not hand over "
         "its last few thousand launches",
         /*is_of_samples=*/true});
  }

  void add_gpu_activity(gpu::Activity& activity) {
    if (!journal_.gpu && !activity.work.empty()) {
      const auto device = activity.devices.find(activity.work.front().event.device);
      if (device != activity.devices.end()) journal_.gpu = device->second;
    }
    gpu::Timeline timeline = gpu::correlate(std::move(activity), epoch_ns_);
    for (gpu::Tagged<GpuEvent>& work : timeline.gpu) {
      const auto thread = work.event.launch ? std::optional(work.thread) : std::nullopt;
      journal_.trace.work.push_back({std::move(work.event), thread});
    }
    for (gpu::Tagged<HostEvent>& call : timeline.host) {
      journal_.trace.calls.push_back(std::move(call.event));
    }
  }

  void add_loss_of_open_ranges() {
    std::set<std::string> names;
    const auto add = [&](const trace::Range& range) { names.insert("'" + range.name + "'"); };
    for (const auto& [process, log] : processes_) {
      for (const auto& [place, stack] : log.stacks) std::ranges::for_each(stack, add);
      for (const auto& [id, range] : log.started) add(range);
    }
    if (names.empty()) return;
    const size_t named = std::min(names.size(), open_ranges_named);
    journal_.losses.push_back(
        {fmt::format("{}{}", fmt::join(names.begin(), std::next(names.begin(), named), ", "),
                     named < names.size() ? fmt::format(" and {} more", names.size() - named) : ""),
         "a range that was still open when the recording ended has no time"});
  }

  int64_t epoch_ns_;
  std::map<int32_t, ProcessLog> processes_;
  uint64_t dropped_ = 0;
  bool lacked_room_ = false;
  int64_t damaged_ = 0;
  int64_t total_ns_ = 0;
  Journal journal_;
};

}  // namespace

// A thread moves only to a segment that was made later, so this order keeps each thread's.
Journal read_journal(const std::filesystem::path& folder, int64_t epoch_ns) {
  std::multimap<int64_t, std::pair<std::filesystem::path, uint64_t>> segments;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string start = first_bytes(file, sizeof(journal::SegmentHeader));
    std::string_view bytes = start;
    const auto header = take<journal::SegmentHeader>(bytes);
    segments.emplace(header.created_ns, std::pair(file.path(), std::min(header.claimed_bytes,
                                                                        journal::segment_bytes)));
  }
  Replay replay(epoch_ns);
  for (const auto& [created_ns, segment] : segments) {
    replay.read_segment(first_bytes(segment.first, segment.second));
  }
  return replay.finish();
}

}  // namespace perfdiff::record
