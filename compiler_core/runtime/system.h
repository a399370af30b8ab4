#pragma once

#include <cstddef>
#include <span>

// What a plan asks of the processor and the operating system.
namespace perfdiff::compiler {

// Whether this thread's arithmetic takes subnormal floats, going in and coming out, for zero.
void set_flush_to_zero(bool flush);

bool is_subnormal(float value);  // whatever the thread's mode

// Hands the memory back, as an allocator does with a large block that is freed. It stays mapped,
// and comes back zeroed, one fault a page.
void release_pages(std::span<std::byte> memory);

}  // namespace perfdiff::compiler
