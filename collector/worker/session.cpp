#include "collector/worker/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "collector/probes/host.h"
#include "collector/worker/counting.h"
#include "collector/worker/options.h"
#include "collector/worker/outputs.h"
#include "collector/worker/records.h"
#include "compiler_core/roofline.h"
#include "compiler_core/tune/log_file.h"

namespace perfdiff::worker {
namespace {

using Clock = Session::Clock;

// In all outputs together. Each one's share is made odd, so that it misses no axis of even size.
constexpr int64_t most_sampled_values = 4000;

}  // namespace

Session::Session(const Config& config, std::vector<int> cores, Clock::time_point epoch)
    : epoch_(epoch),
      cores_(std::move(cores)),
      allowed_core_count_(allowed_cores().size()),
      options_(options_of(config)),
      caller_(epoch, value_of(config, "cuda_graph") == "on") {
  // The driver's and CUPTI's own threads would inherit the one core, and take it from the calls.
  if (on_gpu()) cores_.clear();
  const Clock::time_point start = Clock::now();
  uncompiled_ = load_model_with_inputs(config);
  load_span_ = span_of(start, Clock::now());
  batch_ = uncompiled_->model.batch;
  if (config.keys.at("compile") == "load") {
    plan();
  } else if (options_.tuning_log) {
    // A bad log is an error now, though its warnings can wait for the compiler.
    std::vector<std::string> warnings;
    compiler::read_tuning_log(*options_.tuning_log, warnings);
  }
}

compiler::Plan& Session::plan() {
  if (compiled_) return compiled_->plan;
  if (!uncompiled_) throw std::runtime_error("the model did not compile");
  ModelWithInputs loaded = *std::exchange(uncompiled_, std::nullopt);
  compiled_ = compiler::compile(std::move(loaded.model.graph), options_);
  for (size_t i = 0; i < loaded.inputs.size(); ++i) compiled_->plan.set_input(i, loaded.inputs[i]);
  pin_threads();
  compilation_is_news_ = true;
  return compiled_->plan;
}

void Session::pin_threads() {
  if (cores_.empty() || !compiled_) return;
  const bool has_a_core_each = options_.threads <= std::ssize(cores_);
  std::atomic<bool> refused = false;
  compiled_->plan.on_each_thread([&](int thread) {
    if (!pin_this_thread(has_a_core_each ? std::vector{cores_[thread]} : cores_)) refused = true;
  });
  if (!refused) return;
  compiled_->warnings.push_back(
      fmt::format("The worker was not allowed to keep to cores {}, so its times are noisier.",
                  fmt::join(cores_, ", ")));
  cores_.clear();
}

Span Session::span_of(Clock::time_point start, Clock::time_point end) const {
  return {std::chrono::nanoseconds(start - epoch_).count(),
          std::chrono::nanoseconds(end - start).count()};
}

// What the compiler did, told once. The profile has one launch even when there is nothing to tell.
Profile Session::compilation_news() {
  Profile profile;
  Launch& launch = profile.launches.emplace_back();
  if (!std::exchange(compilation_is_news_, false)) return profile;
  launch.kernel_cache_warm = compiled_->kernels_compiled == 0;
  for (const compiler::CompilePhase& phase : compiled_->phases) {
    launch.setup.push_back({phase.name, span_of(phase.start, phase.end)});
  }
  std::ranges::transform(plan().ops(), std::back_inserter(launch.choices), choice_of);
  profile.warnings = compiled_->warnings;
  return profile;
}

Profile Session::loading() {
  Profile profile = compilation_news();
  std::vector<Phase>& setup = profile.launches.front().setup;
  setup.insert(setup.begin(), {"load", load_span_});
  return profile;
}

std::vector<OutputSample> Session::sample_outputs() {
  const std::vector<compiler::OperandRecord>& outputs = plan().outputs();
  std::vector<OutputSample> samples;
  samples.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    samples.push_back(sample_output(outputs[i].name, plan().output(i), batch_,
                                    (most_sampled_values / std::ssize(outputs)) | 1));
  }
  return samples;
}

Environment Session::environment() {
  CpuIdentity cpu = cpu_identity();
  Environment environment{.runtime = "bundled",
                          .runtime_version = PERFDIFF_VERSION,
                          .cpu_model = std::move(cpu.model),
                          .cpu_flags = std::move(cpu.flags),
                          .instruction_set = options_.target.instruction_set,
                          .usable_cores = quota_cores(),
                          .pinned_cores = cores_};
  if (const auto allowed = static_cast<double>(allowed_core_count_); allowed > 0) {
    environment.usable_cores = std::min(allowed, environment.usable_cores.value_or(allowed));
  }
  if (const std::optional<compiler::GpuRecord>& record = plan().gpu()) {
    environment.gpu = gpu_of(*record);
  } else {
    environment.vector_lanes = static_cast<int>(options_.target.lanes);
    environment.threads = options_.threads;
  }
  return environment;
}

Profile Session::description() {
  const std::vector<compiler::OpRecord>& records = plan().ops();
  Profile profile{.environment = environment(), .batch = batch_};
  std::ranges::transform(records, std::back_inserter(profile.ops), op_of);
  for (Op& op : profile.ops) op.device = on_gpu() ? "cuda" : "cpu";
  if (has_outputs_) profile.outputs = sample_outputs();
  return profile;
}

Profile Session::first_call() {
  if (on_gpu()) caller_.trace_gpu();
  const bool compiles = !compiled_;
  const int64_t start_ns = span_of(epoch_, Clock::now()).duration_ns;
  gpu::Attribution timed = caller_.time(plan(), 0, 1);
  has_outputs_ = true;
  Iteration& call = timed.calls.front();
  if (compiles) call.span = {start_ns, call.span.start_ns + call.span.duration_ns - start_ns};

  Profile profile = compilation_news();
  profile.launches.front().first_call = std::move(call);
  profile.launches.front().peak_memory_bytes = peak_memory_bytes();
  profile.losses = std::move(timed.losses);
  return profile;
}

// Losing the core does not lengthen an op on a GPU, so there is nothing to stagger.
Profile Session::turn(int64_t warmups, int64_t iterations) {
  on_gpu() ? caller_.trace_gpu() : stagger_.before_turn();
  gpu::Attribution timed = caller_.time(plan(), warmups, iterations);
  if (!on_gpu()) stagger_.after_turn();
  has_outputs_ = true;
  Profile profile{.losses = std::move(timed.losses)};
  profile.launches.push_back({.iterations = std::move(timed.calls)});
  return profile;
}

Profile Session::counters(int64_t warmups, int64_t iterations) {
  if (on_gpu()) return {};
  return count_events(plan(), options_.threads, warmups, iterations);
}

Profile Session::roofline() {
  // Its threads inherit this one's cores, and need all that the model had.
  if (!cores_.empty()) pin_this_thread(cores_);
  compiler::CompileOptions options = options_;
  options.dump_folder.reset();
  Profile profile;
  try {
    const compiler::Roofline measured = compiler::measure_roofline(options);
    Roofline& roofline = profile.environment.roofline.emplace();
    roofline.flops_per_second = measured.flops_per_second;
    for (const auto& bandwidth : measured.bandwidths) {
      roofline.bandwidths.push_back({bandwidth.working_set_bytes, bandwidth.bytes_per_second});
    }
  } catch (const std::bad_alloc&) {
    profile.losses.push_back({"roofline", "there was not enough memory to measure it"});
  }
  pin_threads();
  return profile;
}

Profile Session::exec(int64_t calls) {
  caller_.run(plan(), calls);
  has_outputs_ = true;
  return compilation_news();
}

Profile Session::write_outputs(const std::filesystem::path& folder, const std::string& drafts) {
  Profile profile;
  std::vector<model::Tensor> tensors;
  tensors.reserve(plan().outputs().size());
  for (const compiler::OperandRecord& output : plan().outputs()) {
    tensors.push_back(plan().output(tensors.size()));
    profile.outputs.push_back({output.name, output.shape});
  }
  write_all_or_none(tensors, folder, drafts);
  return profile;
}

void Session::rest() {
  if (compiled_) compiled_->plan.rest();
}

}  // namespace perfdiff::worker
