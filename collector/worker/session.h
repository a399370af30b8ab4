#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <vector>

#include "collector/config/config.h"
#include "collector/profile/profile.h"
#include "collector/worker/caller.h"
#include "collector/worker/inputs.h"
#include "collector/worker/stagger.h"
#include "compiler_core/compile.h"

namespace perfdiff::worker {

// One model, compiled, and the things that a worker can be asked to do with it. Each returns its
// part of the profile.
class Session {
 public:
  using Clock = Caller::Clock;

  // Compiles on every allowed core, now or in the first call, then keeps to `cores`, if there are
  // any and the model runs on them. Times count from `epoch`. Throws InputError, as can whichever
  // member compiles.
  Session(const Config& config, std::vector<int> cores, Clock::time_point epoch);

  Profile loading();
  Profile description();
  Profile first_call();
  Profile turn(int64_t warmups, int64_t iterations);
  Profile counters(int64_t warmups, int64_t iterations);
  Profile roofline();
  Profile exec(int64_t calls);
  Profile write_outputs(const std::filesystem::path& folder, const std::string& drafts);
  void rest();

 private:
  compiler::Plan& plan();  // compiles, if that is still to do
  Profile compilation_news();
  std::vector<OutputSample> sample_outputs();
  Environment environment();
  void pin_threads();
  bool on_gpu() const { return options_.target.gpu.has_value(); }
  Span span_of(Clock::time_point start, Clock::time_point end) const;

  Clock::time_point epoch_;
  std::vector<int> cores_;
  size_t allowed_core_count_;
  compiler::CompileOptions options_;
  Caller caller_;
  int64_t batch_ = 1;
  Span load_span_;
  Stagger stagger_;
  std::optional<ModelWithInputs> uncompiled_;
  std::optional<compiler::Compiled> compiled_;
  bool compilation_is_news_ = false;
  bool has_outputs_ = false;
};

}  // namespace perfdiff::worker
