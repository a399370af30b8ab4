#include "collector/measure/side.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "collector/import/flops.h"
#include "collector/measure/layer_facts.h"
#include "collector/measure/traces.h"
#include "collector/profile/calls.h"
#include "collector/profile/json.h"
#include "collector/record/record.h"
#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

constexpr double seconds_per_nanosecond = 1e-9;
constexpr TurnPlan trial{.warmups = 1, .iterations = 3};

double seconds_of(int64_t nanoseconds) {
  return static_cast<double>(nanoseconds) * seconds_per_nanosecond;
}

// The first call, less the phases that lie within it. On a GPU it also loads kernels, which can
// take a hundred times as long as running them, so there only the GPU's time counts.
int64_t running_ns(const Launch& launch) {
  int64_t gpu_ns = 0;
  for (const GpuEvent& event : launch.first_call->gpu) gpu_ns += event.span.duration_ns;
  if (gpu_ns > 0) return gpu_ns;

  const Span& call = launch.first_call->span;
  int64_t nanoseconds = call.duration_ns;
  for (const Phase& phase : launch.setup) {
    if (phase.span.start_ns >= call.start_ns) nanoseconds -= phase.span.duration_ns;
  }
  return std::max<int64_t>(nanoseconds, 1);
}

void count_kernels(const Iteration& call, std::optional<KernelTotals>& totals) {
  for (const GpuEvent& event : call.gpu) {
    if (event.kind != GpuEventKind::kernel) continue;
    if (!totals) totals.emplace();
    ++totals->count;
    totals->duration_ns += event.span.duration_ns;
  }
}

void add_subnormal_shares(const std::vector<Op>& counted, std::vector<Op>& ops) {
  for (size_t op = 0; op < std::min(counted.size(), ops.size()); ++op) {
    for (size_t i = 0; i < std::min(counted[op].inputs.size(), ops[op].inputs.size()); ++i) {
      ops[op].inputs[i].subnormal_share = counted[op].inputs[i].subnormal_share;
    }
  }
}

// An adapter knows its own runtime. Of a program, only the profile says anything.
void take_facts_of_trace(const Profile& traced, bool is_program, Profile& profile) {
  Environment& environment = profile.environment;
  profile.format = traced.format;
  if (!environment.gpu) environment.gpu = traced.environment.gpu;
  if (!is_program) return;
  profile.timing = traced.timing;
  if (!profile.batch) profile.batch = traced.batch;
  environment.runtime = traced.environment.runtime;
  environment.runtime_version = traced.environment.runtime_version;
  environment.threads = traced.environment.threads;
}

}  // namespace

Side::Side(Config config, Profile& profile)
    : config_(std::move(config)), profile_(profile), load_(load_request(config_)) {
  profile_.label = config_.label;
}

std::optional<int64_t> Side::start() {
  const protocol::Greeting& greeting = worker_.emplace(config_).greeting();
  traces_ = greeting.traces;
  return greeting.available_memory_bytes;
}

void Side::begin_loading() {
  profile_.launches.emplace_back();
  load_.cores =
      choose_cores(worker_->greeting().allowed_cores, std::stoi(config_.keys.at("threads")));
  load_.will_trace = traces_;
  if (!is_first_launch()) load_.config.erase("dump");
  worker_->send(load_);
}

void Side::finish_loading() { launch() = absorb(worker_->receive()); }

void Side::describe() {
  Profile description = worker_->ask({.name = "describe"});
  if (traces_) layers_.launches = description.launches;
  (traces_ ? layers_ : profile_).ops = std::move(description.ops);
  profile_.batch = description.batch;
  profile_.outputs = std::move(description.outputs);
  profile_.environment = std::move(description.environment);
  profile_.environment.config = config_.keys;
  absorb(std::move(description));

  const Environment& environment = profile_.environment;
  if (environment.threads && environment.usable_cores &&
      *environment.threads > std::max(1.0, *environment.usable_cores)) {
    warn(fmt::format(
        "{} runs {} threads where the usable cores are {:.3g}, so they wait for each other. Set "
        "threads = {} unless that is what you are measuring.",
        config_.label, *environment.threads, *environment.usable_cores,
        std::max(1.0, std::floor(*environment.usable_cores))));
  }
}

// A worker may compile in its first call, so only after it are the ops and the choices known.
void Side::make_first_call() {
  if (traces_ && is_program()) return take_trace();
  Launch part = absorb(worker_->ask({.name = "first_call"}));
  if (!part.first_call) worker_->reject_reply("it has no first call");
  count_kernels(*part.first_call, profile_.kernels);
  launch().first_call = std::move(part.first_call);
  launch().peak_memory_bytes = part.peak_memory_bytes;
  std::ranges::move(part.setup, std::back_inserter(launch().setup));
  if (part.kernel_cache_warm) launch().kernel_cache_warm = part.kernel_cache_warm;
  if (!part.choices.empty()) launch().choices = std::move(part.choices);
  if (traces_) {
    take_trace();
  } else if (is_first_launch()) {
    describe();
  }
  check(launch());
  if (is_first_launch() && is_worth_a_trial(pace().call_seconds)) run_turn(trial);
}

// Before the turns, since a runtime may profile only from the start of a session.
void Side::take_trace() {
  const TurnPlan plan = is_program() ? TurnPlan() : plan_trace(pace().call_seconds);
  protocol::Reply reply =
      worker_->exchange({.name = "trace", .warmups = plan.warmups, .iterations = plan.iterations});
  if (!reply.trace) worker_->reject_reply("it has no trace");
  if (is_first_launch()) describe();
  Profile traced = read(*reply.trace);
  lend_layer_facts(layers_, traced);
  importers::count_bytes(traced.ops);
  if (is_first_launch()) take_facts_of_trace(traced, is_program(), profile_);
  // The importers' other notes are about files that users record.
  if (!is_program()) std::erase_if(traced.losses, std::not_fn(&Loss::is_of_samples));
  absorb({.launches = {{}}, .losses = traced.losses, .warnings = traced.warnings});
  keep_traced_calls(adopt_launch(std::move(traced), profile_), plan,
                    reply.trace->is_from_first_call);
  for (const Iteration& call : launch().iterations) {
    call_ns_.push_back(call.span.duration_ns);
    count_kernels(call, profile_.kernels);
  }
}

Profile Side::read(const protocol::Trace& trace) {
  try {
    Profile traced = read_trace(trace);
    if (is_first_launch() && config_.keys.at("runtime") == "onnxruntime") {
      add_provenance(traced, config_.keys.at("model"), load_.model_bytes);
    }
    return traced;
  } catch (const InputError& error) {
    if (!is_program()) worker_->reject_reply(error.what());
    throw InputError(fmt::format(
        "{}: the command ran, but {} Have it write a profile to {{profile}}, in a format that "
        "docs/profiles.md lists, or give it NVTX ranges{}.",
        config_.label, error.what(),
        record::can_record() ? "" : " and build perfdiff with the CUDA toolkit"));
  }
}

void Side::keep_traced_calls(Launch traced, const TurnPlan& plan, bool has_first_call) {
  if (is_program()) {
    launch() = std::move(traced);
    return;
  }
  std::vector<Iteration>& calls = traced.iterations;
  calls.erase(calls.begin(), calls.end() - std::min(std::ssize(calls), plan.iterations));
  Iteration& first_call = *launch().first_call;
  if (has_first_call && traced.first_call) {
    move_in_time(*traced.first_call, first_call.span.start_ns - traced.first_call->span.start_ns);
    traced.first_call->span = first_call.span;
    first_call = std::move(*traced.first_call);
  }
  // The profiler has a clock of its own.
  const int64_t offset_ns = end_of(first_call.span) - calls.front().span.start_ns;
  for (Iteration& call : calls) move_in_time(call, offset_ns);
  launch().iterations = std::move(calls);
  launch().choices = std::move(traced.choices);
}

std::vector<Iteration> Side::run_turn(const TurnPlan& plan) {
  Profile reply =
      worker_->ask({.name = "turn", .warmups = plan.warmups, .iterations = plan.iterations});
  for (Loss& loss : reply.losses) loss.is_of_samples = true;  // a turn has nothing else to lose
  Launch part = absorb(std::move(reply));
  check(part);
  if (std::ssize(part.iterations) != plan.iterations) {
    worker_->reject_reply(
        fmt::format("it has {} iterations, not {}", part.iterations.size(), plan.iterations));
  }
  for (const Iteration& iteration : part.iterations) {
    if (iteration.span.duration_ns <= 0) worker_->reject_reply("an iteration took no time");
    call_ns_.push_back(iteration.span.duration_ns);
  }
  return std::move(part.iterations);
}

void Side::take_turn(int turn, const TurnPlan& plan) {
  if (traces_ && is_program()) return;
  for (Iteration& iteration : run_turn(plan)) {
    iteration.turn = turn;
    count_kernels(iteration, profile_.kernels);
    (traces_ ? launch().unprofiled : launch().iterations).push_back(std::move(iteration));
  }
}

void Side::take_counters(const TurnPlan& plan) {
  if (profile_.environment.gpu || traces_) return;  // they are the CPU's, and are by op
  if (plan.iterations == 0) {
    profile_.losses.push_back(
        {"counters", "they need a call of their own, and the budget had no room; raise --budget"});
    return;
  }
  Profile part = worker_->ask_if_supported(
      {.name = "counters", .warmups = plan.warmups, .iterations = plan.iterations});
  add_subnormal_shares(part.ops, profile_.ops);
  launch().counters = absorb(std::move(part)).counters;
  check(launch());
}

void Side::take_roofline(const Side& other) {
  if (traces_) return;
  const auto agree_on = [&](const std::string& key) {
    return value_of(config_, key) == value_of(other.config_, key);
  };
  std::optional<Roofline>& roofline = profile_.environment.roofline;
  if (std::ranges::all_of(std::array{"device", "threads", "worker", "launcher"}, agree_on)) {
    roofline = other.profile_.environment.roofline;
  }
  if (roofline) return;
  Profile part = worker_->ask_if_supported({.name = "roofline"});
  roofline = part.environment.roofline;
  absorb(std::move(part));
}

void Side::stop() { worker_.reset(); }

Pace Side::pace() const {
  std::vector<int64_t> durations = call_ns_;
  if (durations.empty()) durations = {running_ns(profile_.launches.front())};
  const auto median = durations.begin() + (std::ssize(durations) - 1) / 2;
  std::ranges::nth_element(durations, median);
  return {.call_seconds = seconds_of(*median), .ops = traces_ ? 0 : std::ssize(profile_.ops)};
}

double Side::peak_memory_bytes() const {
  if (profile_.launches.empty()) return 0;
  return static_cast<double>(profile_.launches.front().peak_memory_bytes.value_or(0));
}

bool Side::times_kernels_while_loading() const {
  return std::ranges::any_of(profile_.launches.front().choices,
                             [](const Choice& choice) { return choice.search_us.has_value(); });
}

void Side::warn(const std::string& warning) {
  if (std::ranges::count(profile_.warnings, warning) == 0) profile_.warnings.push_back(warning);
}

// Keeps the losses and warnings that any reply can carry, and returns its launch.
Launch Side::absorb(Profile part) {
  for (const std::string& warning : part.warnings) warn(warning);
  for (const Loss& loss : part.losses) {
    if (std::ranges::count(profile_.losses, loss.what, &Loss::what) == 0) {
      profile_.losses.push_back(loss);
    }
  }
  return std::move(part.launches.front());
}

void Side::check(const Launch& part) const {
  try {
    check_op_references(part, profile_.ops.size());
  } catch (const MalformedProfile& error) {
    worker_->reject_reply(error.what());
  }
}

}  // namespace perfdiff
