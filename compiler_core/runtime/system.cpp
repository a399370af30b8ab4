#include "compiler_core/runtime/system.h"

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdint>
#include <memory>

namespace perfdiff::compiler {

void set_flush_to_zero([[maybe_unused]] bool flush) {
#if defined(__x86_64__)
  constexpr unsigned flush_inputs_and_results = (1U << 6) | (1U << 15);
  const unsigned others = __builtin_ia32_stmxcsr() & ~flush_inputs_and_results;
  __builtin_ia32_ldmxcsr(others | (flush ? flush_inputs_and_results : 0));
#elif defined(__aarch64__)
  constexpr uint64_t flush_inputs_and_results = 1U << 24;
  uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  control = (control & ~flush_inputs_and_results) | (flush ? flush_inputs_and_results : 0);
  asm volatile("msr fpcr, %0" : : "r"(control));
#endif
}

bool is_subnormal(float value) {
  constexpr uint32_t least_normal = 1U << 23;
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffffU;
  return magnitude > 0 && magnitude < least_normal;
}

void release_pages(std::span<std::byte> memory) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  void* start = memory.data();
  size_t size = memory.size();
  if (std::align(page, page, start, size) == nullptr) return;
  madvise(start, size / page * page, MADV_NOHUGEPAGE);
  madvise(start, size / page * page, MADV_DONTNEED);
}

}  // namespace perfdiff::compiler
