#include "compiler_core/codegen/linker.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/TargetSelect.h>

#include <stdexcept>

namespace perfdiff::compiler {
namespace {

void check(llvm::Error error) {
  if (error) throw std::runtime_error("cannot load kernels: " + llvm::toString(std::move(error)));
}

template <typename Result>
Result checked(llvm::Expected<Result> result) {
  check(result.takeError());
  return std::move(*result);
}

}  // namespace

Linker::Linker() {
  llvm::InitializeNativeTarget();
  // Kernels have no constructors to run, so the platform's support code need not be compiled.
  jit_ = checked(
      llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
}

Linker::~Linker() = default;

KernelEntry Linker::link(const std::string& symbol, const std::string& object) {
  check(jit_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object, symbol)));
  return checked(jit_->lookup(symbol)).toPtr<KernelEntry>();
}

}  // namespace perfdiff::compiler
