#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Each fuzz target defines this. It catches only the errors that its parser promises, so anything
// else that is thrown is a find.
void fuzz_one(std::string_view bytes);

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" [[gnu::used]] inline int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                                           std::size_t size) {
  fuzz_one({reinterpret_cast<const char*>(data), size});
  return 0;
}
