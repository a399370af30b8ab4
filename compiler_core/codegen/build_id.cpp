#include "compiler_core/codegen/build_id.h"

#include <link.h>

#include <span>
#include <stdexcept>

namespace perfdiff::compiler {
namespace {

std::string find_in_notes(const char* note, const char* end) {
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  while (note + sizeof(ElfW(Nhdr)) <= end) {
    const auto* header = reinterpret_cast<const ElfW(Nhdr)*>(note);
    const char* content = note + sizeof(*header) + padded(header->n_namesz);
    if (header->n_type == NT_GNU_BUILD_ID) return {content, header->n_descsz};
    note = content + padded(header->n_descsz);
  }
  return {};
}

int read_first_object(dl_phdr_info* object, size_t /*size*/, void* result) {
  auto& id = *static_cast<std::string*>(result);
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE || !id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    id = find_in_notes(notes, notes + segment.p_memsz);
  }
  return 1;  // the first object is the program itself
}

}  // namespace

std::string build_id() {
  std::string id;
  dl_iterate_phdr(read_first_object, &id);
  if (id.empty()) throw std::logic_error("the program was linked without --build-id");
  return id;
}

}  // namespace perfdiff::compiler
