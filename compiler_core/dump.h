#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "compiler_core/codegen/kernel_set.h"
#include "compiler_core/lower.h"

namespace perfdiff::compiler {

// Writes what each stage of the compiler made, as numbered text files. With no folder it does
// nothing, and no text is made.
class Dump {
 public:
  explicit Dump(std::optional<std::filesystem::path> folder) : folder_(std::move(folder)) {}

  void write(const std::string& file, const std::function<std::string()>& text) const;
  void write_kernels(const std::vector<LoweredOp>& ops, const KernelSet& kernels,
                     const Target& target) const;

 private:
  std::optional<std::filesystem::path> folder_;
};

}  // namespace perfdiff::compiler
