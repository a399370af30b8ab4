#include "collector/measure/measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <limits>

#include "collector/measure/side.h"

namespace perfdiff {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t most_samples_per_side = 250'000;
// A second worker is expected to need as much memory as the first, and this much to spare.
constexpr double memory_margin = 1.1;

double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

bool fits(double bytes, std::optional<int64_t> available) {
  return !available || bytes * memory_margin <= static_cast<double>(*available);
}

size_t sample_count(const Profile& profile) {
  size_t count = 0;
  for (const Launch& launch : profile.launches) {
    for (const Iteration& iteration : launch.iterations) count += 1 + iteration.ops.size();
  }
  return count;
}

// Launches one side, or two that take turns, again and again.
class Measurement {
 public:
  Measurement(std::deque<Side>& sides, const MeasureOptions& options)
      : sides_(sides),
        options_(options),
        launch_order_(sides.size(), std::random_device()()),
        turn_order_(sides.size(), std::random_device()()) {}

  void run(const std::function<bool()>& is_settled) {
    while (launches_ < least_launches) launch();
    if (seconds_since(start_) > options_.budget_seconds) {
      warn(fmt::format(
          "Measuring took {:.1f} s, past the budget of {:g} s, because a result needs {} launches.",
          seconds_since(start_), options_.budget_seconds, least_launches));
    }
    while (!is_settled() && has_time_for_a_launch() && has_room_for_samples()) launch();
  }

 private:
  using Order = std::vector<size_t>;

  void launch() {
    const Clock::time_point start = Clock::now();
    const Order order = launch_order_.next();
    if (launches_ > 0) {
      report(fmt::format("measuring: launch {}, {:.0f} of {:g} s", launches_ + 1,
                         seconds_since(start_), options_.budget_seconds));
    }
    if (launches_ == 0) {
      launch_first(order);
    } else if (one_at_a_time_) {
      for (const size_t side : order) launch_alone(sides_[side]);
    } else {
      load_together(order);
      take_turns_and_stop(seconds_since(start));
    }
    ++launches_;
    last_launch_seconds_ = seconds_since(start);
  }

  // Each side has the host to itself here, so that its set-up phases are undisturbed and its size
  // is known before the next one loads.
  void launch_first(const Order& order) {
    Side& first = sides_[order.front()];
    Side& second = sides_[order.back()];
    const std::optional<int64_t> available = first.start();
    load_alone(first);
    if (&second != &first) {
      const double start_seconds = seconds_since(start_);
      if (!fits(first.peak_memory_bytes(), second.start())) {
        one_at_a_time_ = true;
        warn(
            "The two builds do not fit in memory together, so they ran one at a time and not in "
            "turns. A change in the host's speed widens the interval; free some memory to avoid "
            "it.");
        run_alone_and_stop(first, start_seconds);
        load_alone(second);
        run_alone_and_stop(second, start_seconds);
        return;
      }
      load_alone(second);
    }
    const bool has_two_cores = first.profile().environment.usable_cores.value_or(1) >= 2;
    // A library that shared the GPU while it searched could choose another algorithm.
    const bool searches = std::ranges::any_of(sides_, &Side::times_kernels_while_loading);
    load_at_once_ = has_two_cores && !searches &&
                    fits(first.peak_memory_bytes() + second.peak_memory_bytes(), available);
    take_turns_and_stop(seconds_since(start_));
  }

  void load_alone(Side& side) {
    if (launches_ == 0) report(fmt::format("compiling {}", side.profile().label));
    side.begin_loading();
    side.finish_loading();
    side.make_first_call();
  }

  void launch_alone(Side& side) {
    const Clock::time_point start = Clock::now();
    side.start();
    load_alone(side);
    run_alone_and_stop(side, seconds_since(start));
  }

  // Nothing is timed until every side has loaded, and a first call, which may compile, runs alone.
  void load_together(const Order& order) {
    for (const size_t side : order) {
      sides_[side].start();
      sides_[side].begin_loading();
      if (!load_at_once_) sides_[side].finish_loading();
    }
    if (load_at_once_) {
      for (const size_t side : order) sides_[side].finish_loading();
    }
    for (const size_t side : order) sides_[side].make_first_call();
  }

  void take_turns_and_stop(double start_seconds) {
    if (launches_ == 0) report("measuring: launch 1");
    std::vector<Pace> paces(sides_.size());
    std::ranges::transform(sides_, paces.begin(), &Side::pace);
    const LaunchPlan plan = make_plan(paces, start_seconds);
    for (int turn = 0; turn < plan.turns; ++turn) {
      for (const size_t side : turn_order_.next()) sides_[side].take_turn(turn, plan.by_side[side]);
    }
    for (size_t side = 0; side < sides_.size(); ++side) {
      probe_once(sides_[side], plan.counters_by_side[side]);
    }
    for (Side& side : sides_) side.stop();
  }

  // All of it is turn 0, as is all of the other side's launch.
  void run_alone_and_stop(Side& side, double start_seconds) {
    const LaunchPlan plan = make_plan({side.pace()}, start_seconds);
    for (int turn = 0; turn < plan.turns; ++turn) side.take_turn(0, plan.by_side.front());
    probe_once(side, plan.counters_by_side.front());
    side.stop();
  }

  // The quickest start so far is the best guide, since the first may have had to compile.
  LaunchPlan make_plan(const std::vector<Pace>& paces, double start_seconds) {
    least_start_seconds_ = std::min(least_start_seconds_, start_seconds);
    return plan_launch(paces, least_start_seconds_, options_.budget_seconds);
  }

  void probe_once(Side& side, const TurnPlan& counters) {
    if (launches_ > 0 || !options_.probes) return;
    side.take_counters(counters);
    side.take_roofline(&side == &sides_.front() ? sides_.back() : sides_.front());
  }

  bool has_time_for_a_launch() const {
    return seconds_since(start_) + last_launch_seconds_ <= options_.budget_seconds;
  }

  bool has_room_for_samples() {
    const bool has_room = std::ranges::all_of(sides_, [](const Side& side) {
      return sample_count(side.profile()) < most_samples_per_side;
    });
    if (!has_room) {
      warn(fmt::format("Measuring stopped after {} launches, with as many samples as a run keeps.",
                       launches_));
    }
    return has_room;
  }

  void warn(const std::string& warning) {
    for (Side& side : sides_) side.warn(warning);
  }

  void report(const std::string& status) const {
    if (options_.on_progress) options_.on_progress(status);
  }

  std::deque<Side>& sides_;
  const MeasureOptions& options_;
  BalancedOrder launch_order_;
  BalancedOrder turn_order_;
  Clock::time_point start_ = Clock::now();
  int launches_ = 0;
  double last_launch_seconds_ = 0;
  double least_start_seconds_ = std::numeric_limits<double>::infinity();
  bool one_at_a_time_ = false;
  bool load_at_once_ = false;
};

}  // namespace

ProfilePair measure_pair(const Config& a, const Config& b, const MeasureOptions& options,
                         const std::function<bool(const ProfilePair&)>& is_settled) {
  ProfilePair profiles;
  std::deque<Side> sides;
  sides.emplace_back(a, profiles.a);
  sides.emplace_back(b, profiles.b);
  Measurement(sides, options).run([&] { return is_settled(profiles); });
  return profiles;
}

void check_with_worker(const Config& config) {
  RemoteWorker(config).ask(load_request(with_settings(config, {{"compile", "first-call"}})));
}

Profile survey_runtime(const Config& config) {
  return RemoteWorker(config).ask({.name = "survey", .config = config.keys});
}

Profile measure_one(const Config& config, const MeasureOptions& options,
                    const std::function<bool(const Profile&)>& is_settled) {
  Profile profile;
  std::deque<Side> sides;
  sides.emplace_back(config, profile);
  Measurement(sides, options).run([&] { return is_settled(profile); });
  return profile;
}

}  // namespace perfdiff
