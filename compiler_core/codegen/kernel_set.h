#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler_core/codegen/target.h"
#include "compiler_core/loop/function.h"

namespace perfdiff::compiler {

struct KernelSet {
  std::vector<std::string> keys;               // by function; equal functions share a key
  std::map<std::string, std::string> objects;  // by key
  int compiled = 0;
  int from_cache = 0;
  std::optional<std::string> cache_failure;
};

// Takes what it can from the cache, and compiles the rest on every usable core.
KernelSet build_kernel_set(const std::vector<const loop::Function*>& functions,
                           const Target& target,
                           const std::optional<std::filesystem::path>& cache_folder);

}  // namespace perfdiff::compiler
