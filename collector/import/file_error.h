#pragma once

#include <filesystem>
#include <new>
#include <string>

#include "compiler_core/model/error.h"

namespace perfdiff::importers {

inline InputError error_in(const std::filesystem::path& path, const std::string& why) {
  return InputError{path.string() + ": " + why};
}

// What `read` returns. If it fails on the file's content or size, the error names the file.
auto naming_file(const std::filesystem::path& path, const auto& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw error_in(path, error.what());
  } catch (const std::bad_alloc&) {
    throw error_in(path, "it is too large for the memory at hand. Record fewer iterations.");
  }
}

}  // namespace perfdiff::importers
