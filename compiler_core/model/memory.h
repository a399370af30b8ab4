#pragma once

#include <cstddef>
#include <memory>

namespace perfdiff::model {

// Zeroed bytes on a cache-line boundary. Large blocks ask for huge pages: they fault in many times
// faster, and they take out most of the bias that page placement gives one process over another.
std::shared_ptr<std::byte> allocate_bytes(size_t size);

}  // namespace perfdiff::model
