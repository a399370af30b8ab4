// crowd THREADS STEPS: each thread opens ranges and launches a kernel in each step, all at once.

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>
#include <nvtx3/nvtx3.hpp>
#include <string>
#include <thread>
#include <vector>

#include "tests/collector/gpu/mock_cupti/mock_cupti.h"

namespace {

// As the CUDA driver would.
void start_tracing() {
  void* library = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
}

void take_steps(int steps) {
  static std::mutex mock;
  // Long enough that the threads also race to begin the journal's next file.
  const std::string long_name(2000, 'x');
  for (int step = 0; step < steps; ++step) {
    const nvtx3::scoped_range outer("step");
    nvtxRangeEnd(nvtxRangeStartA(long_name.c_str()));
    const std::lock_guard lock(mock);
    perfdiff::testing::MockCupti::launch({"kernel", 5});
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return EXIT_FAILURE;
  perfdiff::testing::mock_cupti().has_context = false;  // as when the driver starts
  start_tracing();
  // NVTX sets itself up in the first call, in a way that ThreadSanitizer cannot follow.
  nvtxMarkA("ready");
  std::vector<std::jthread> threads(std::stoi(words[1]));
  for (std::jthread& thread : threads) thread = std::jthread(take_steps, std::stoi(words[2]));
}
