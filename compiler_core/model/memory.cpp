#include "compiler_core/model/memory.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace perfdiff::model {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr size_t huge_page = size_t{2} << 20;
constexpr size_t least_size_for_huge_pages = huge_page / 4;

std::shared_ptr<std::byte> allocate_small(size_t size) {
  auto* bytes = static_cast<std::byte*>(::operator new(size, cache_line));
  std::memset(bytes, 0, size);
  return {bytes, [](std::byte* block) { ::operator delete(block, cache_line); }};
}

std::shared_ptr<std::byte> allocate_huge(size_t size) {
  const size_t used = (size + huge_page - 1) / huge_page * huge_page;
  const size_t mapped = used + huge_page;
  void* mapping = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping;
  size_t room = mapped;
  std::align(huge_page, used, start, room);
  madvise(start, used, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start), [=](std::byte*) { munmap(mapping, mapped); }};
}

}  // namespace

std::shared_ptr<std::byte> allocate_bytes(size_t size) {
  return size < least_size_for_huge_pages ? allocate_small(size) : allocate_huge(size);
}

}  // namespace perfdiff::model
