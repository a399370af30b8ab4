#pragma once

#include <array>
#include <cstdint>

#include "collector/profile/profile.h"

// How a recorded program hands its events to perfdiff: files in one folder, each a SegmentHeader
// and then entries. An entry is an EntryHeader, a body and a text that ends with a zero byte.
// The writer and the reader come from one build, so the bodies are plain structs. They hold only
// integers, since the program can write anything over them.
namespace perfdiff::journal {

constexpr const char* folder_variable = "PERFDIFF_JOURNAL";

constexpr uint64_t segment_bytes = 2 << 20;
constexpr uint64_t most_segments = 256;  // of one process
constexpr uint64_t entry_alignment = 8;

struct SegmentHeader {
  int64_t created_ns = 0;
  uint64_t claimed_bytes = 0;  // this header included; it grows past the end once that is reached
  uint64_t dropped = 0;        // entries for which no later segment could be made
};

enum class Kind : uint32_t {
  unfinished,  // the writer died here
  // With a Mark, and the range's name if they open one.
  push,
  pop,
  start,
  end,
  // With the bodies below, and a name.
  work,
  call,
  overhead,
  device,
  missed,
  // With no body.
  tracing_began,
  tracing_ended,
  tracing_failed,  // the text says why
};

struct EntryHeader {
  uint32_t bytes = 0;  // of the whole entry
  Kind kind = Kind::unfinished;
  int32_t process = 0;
  int32_t thread = 0;
};

struct Mark {
  int64_t ns = 0;
  uint64_t key = 0;  // the domain of a push or a pop; the range's id for a start or an end
};

constexpr int64_t unknown = -1;

struct WorkBody {
  int kind = 0;  // a GpuEventKind
  Span span;
  int device = 0;
  int64_t stream = 0;
  std::array<int64_t, 3> grid{unknown};
  std::array<int64_t, 3> block{};
  int64_t registers = unknown;
  int64_t shared_bytes = unknown;
  int64_t bytes = unknown;
  uint32_t correlation = 0;
  uint32_t blocks_host = 0;
};

struct CallBody {  // of an overhead too
  Span span;
  int64_t thread = 0;
  uint32_t correlation = 0;
};

struct DeviceBody {
  int number = 0;
  std::array<char, 16> compute_capability{};
  int64_t multiprocessors = unknown;
  int64_t memory_bytes = unknown;
};

struct MissedBody {
  int64_t dropped = 0;
  int64_t untimed = 0;
};

}  // namespace perfdiff::journal
