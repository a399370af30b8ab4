#include "compiler_core/codegen/kernel_set.h"

#include <llvm/Support/Threading.h>

#include <atomic>
#include <future>

#include "compiler_core/codegen/build_id.h"
#include "compiler_core/codegen/kernel_cache.h"
#include "compiler_core/codegen/machine_code.h"

namespace perfdiff::compiler {
namespace {

struct Miss {
  const loop::Function* function;
  std::string key;
  std::string object;
};

void compile_all(std::vector<Miss>& misses, const Target& target) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < misses.size(); i = next++) {
      misses[i].object =
          generate_code(*misses[i].function, misses[i].key, target, CodeForm::object);
    }
  };
  const size_t cores = llvm::hardware_concurrency().compute_thread_count();
  std::vector<std::future<void>> jobs(std::min(cores, misses.size()));
  for (std::future<void>& job : jobs) job = std::async(std::launch::async, work);
  for (std::future<void>& job : jobs) job.get();
}

}  // namespace

KernelSet build_kernel_set(const std::vector<const loop::Function*>& functions,
                           const Target& target,
                           const std::optional<std::filesystem::path>& cache_folder) {
  const std::string compiler_id = build_id();
  KernelSet set;
  std::vector<Miss> misses;
  for (const loop::Function* function : functions) {
    const std::string& key = set.keys.emplace_back(kernel_key(*function, target, compiler_id));
    if (set.objects.contains(key)) continue;
    const auto cached = cache_folder ? read_cached_kernel(*cache_folder, key) : std::nullopt;
    set.objects[key] = cached.value_or("");
    if (!cached) misses.push_back({function, key});
  }
  set.compiled = static_cast<int>(misses.size());
  set.from_cache = static_cast<int>(set.objects.size()) - set.compiled;

  compile_all(misses, target);
  for (Miss& miss : misses) {
    if (cache_folder && !set.cache_failure) {
      set.cache_failure = write_cached_kernel(*cache_folder, miss.key, miss.object);
    }
    set.objects[miss.key] = std::move(miss.object);
  }
  return set;
}

}  // namespace perfdiff::compiler
