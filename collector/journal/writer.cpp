#include "collector/journal/writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace perfdiff::journal {
namespace {

constexpr size_t longest_text = 16 << 10;

// Asking the kernel each time would cost more than all the rest of an entry.
thread_local EntryHeader identity;

void forget_identity() { identity = {}; }

const EntryHeader& own_identity() {
  if (identity.thread == 0) identity = {.process = getpid(), .thread = gettid()};
  return identity;
}

// Taking the disk space now means that a full disk cannot raise SIGBUS in the program later.
void* map_new_file(char* pattern) {
  const int file = mkostemp(pattern, O_CLOEXEC);
  if (file < 0) return MAP_FAILED;
  void* memory = posix_fallocate(file, 0, segment_bytes) == 0
                     ? mmap(nullptr, segment_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  return memory;
}

WorkBody body_of(const gpu::Work& work) {
  const GpuEvent& event = work.event;
  const KernelShape shape = event.shape.value_or(KernelShape{.grid = {unknown}});
  return {.kind = static_cast<int>(event.kind),
          .span = event.span,
          .device = event.device,
          .stream = event.stream,
          .grid = shape.grid,
          .block = shape.block,
          .registers = shape.registers.value_or(unknown),
          .shared_bytes = shape.shared_bytes.value_or(unknown),
          .bytes = event.bytes.value_or(unknown),
          .correlation = work.correlation,
          .blocks_host = work.blocks_host ? 1U : 0U};
}

}  // namespace

int64_t now_ns() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Writer::Writer(const char* folder) noexcept {
  std::snprintf(pattern_.data(), pattern_.size(), "%s/XXXXXX", folder);
  pthread_atfork(nullptr, nullptr, forget_identity);
  segment_ = make_segment();
}

SegmentHeader* Writer::make_segment() noexcept {
  if (segments_++ >= most_segments) return nullptr;
  const int program_errno = errno;
  std::array path = pattern_;
  void* memory = map_new_file(path.data());
  errno = program_errno;
  if (memory == MAP_FAILED) {
    segments_ = most_segments;
    return nullptr;
  }
  return new (memory) SegmentHeader{.created_ns = now_ns(), .claimed_bytes = sizeof(SegmentHeader)};
}

// The count of bytes is in the file, so a forked child that shares the file shares it safely. A
// full segment stays mapped, since another thread may still be filling its last entry.
std::byte* Writer::claim(uint64_t bytes) noexcept {
  for (SegmentHeader* segment = segment_; segment != nullptr;) {
    const uint64_t offset = std::atomic_ref(segment->claimed_bytes).fetch_add(bytes);
    if (offset + bytes <= segment_bytes) return reinterpret_cast<std::byte*>(segment) + offset;
    SegmentHeader* next = segment_ == segment ? make_segment() : nullptr;
    if (next != nullptr && !segment_.compare_exchange_strong(segment, next)) {
      munmap(next, segment_bytes);
    } else if (segment_ == segment) {
      ++std::atomic_ref(segment->dropped);
      break;
    }
    segment = segment_;
  }
  return nullptr;
}

void Writer::append(Kind kind, std::span<const std::byte> body, std::string_view text) noexcept {
  text = text.substr(0, longest_text);
  const uint64_t unpadded = sizeof(EntryHeader) + body.size() + text.size() + 1;
  const uint64_t bytes = (unpadded + entry_alignment - 1) / entry_alignment * entry_alignment;
  std::byte* entry = claim(bytes);
  if (entry == nullptr) return;

  // The size goes first and the kind last, so that a reader can step over half an entry.
  auto* header = reinterpret_cast<EntryHeader*>(entry);
  header->bytes = bytes;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const EntryHeader& writer = own_identity();
  header->process = writer.process;
  header->thread = writer.thread;
  std::byte* after_body = std::ranges::copy(body, entry + sizeof(EntryHeader)).out;
  std::ranges::copy(std::as_bytes(std::span(text)), after_body);
  std::atomic_ref(header->kind).store(kind, std::memory_order_release);
}

void Writer::write(const gpu::Activity& activity) noexcept {
  for (const gpu::Work& work : activity.work) write(Kind::work, body_of(work), work.event.name);
  for (const gpu::ApiCall& call : activity.calls) {
    write(Kind::call, CallBody{call.span, call.thread, call.correlation}, call.name);
  }
  for (const HostEvent& overhead : activity.overheads) {
    write(Kind::overhead, CallBody{overhead.span, overhead.thread}, overhead.name);
  }
  for (const auto& [number, gpu] : activity.devices) {
    DeviceBody body{
        number, {}, gpu.multiprocessors.value_or(unknown), gpu.memory_bytes.value_or(unknown)};
    gpu.compute_capability.copy(body.compute_capability.data(), body.compute_capability.size() - 1);
    write(Kind::device, body, gpu.name);
  }
  if (activity.dropped > 0 || activity.untimed > 0) {
    write(Kind::missed, MissedBody{activity.dropped, activity.untimed});
  }
}

}  // namespace perfdiff::journal
