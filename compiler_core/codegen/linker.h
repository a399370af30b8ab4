#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace llvm::orc {
class LLJIT;
}

namespace perfdiff::compiler {

using KernelEntry = void (*)(void* const* buffers, int64_t first_task, int64_t end_task);

// Loads object code into this process. The code lives as long as the Linker.
class Linker {
 public:
  Linker();
  ~Linker();

  KernelEntry link(const std::string& symbol, const std::string& object);

 private:
  std::unique_ptr<llvm::orc::LLJIT> jit_;
};

}  // namespace perfdiff::compiler
