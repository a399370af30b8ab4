#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "compiler_core/codegen/target.h"
#include "compiler_core/loop/function.h"

// One file of object code a kernel. A file appears whole, by a rename, and carries a checksum, so
// processes share a folder without locks, and a damaged entry is only a miss.
namespace perfdiff::compiler {

// Names a kernel, in the cache and as a symbol. With `compiler_id` in it, two releases never share
// a kernel, which would hide the very change that is being measured.
std::string kernel_key(const loop::Function& function, const Target& target,
                       const std::string& compiler_id);

std::optional<std::string> read_cached_kernel(const std::filesystem::path& folder,
                                              const std::string& key);

// Returns why it failed, if it did.
std::optional<std::string> write_cached_kernel(const std::filesystem::path& folder,
                                               const std::string& key, const std::string& object);

}  // namespace perfdiff::compiler
