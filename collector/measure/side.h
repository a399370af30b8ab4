#pragma once

#include <optional>

#include "collector/config/config.h"
#include "collector/measure/planning.h"
#include "collector/measure/remote_worker.h"
#include "collector/profile/profile.h"

namespace perfdiff {

// One build under measurement: a worker for each launch in turn, and the Profile that they fill.
// A launch is start(), begin_loading(), finish_loading(), make_first_call(), turns, stop().
class Side {
 public:
  Side(Config config, Profile& profile);

  // Returns the memory that is available on the worker's host.
  std::optional<int64_t> start();
  void begin_loading();
  void finish_loading();
  void make_first_call();
  void take_turn(int turn, const TurnPlan& plan);
  void take_counters(const TurnPlan& plan);
  // Borrows the roofline of `other` if that was measured in the very same way.
  void take_roofline(const Side& other);
  void stop();

  Pace pace() const;
  const Profile& profile() const { return profile_; }
  double peak_memory_bytes() const;          // of the first launch; 0 if unknown
  bool times_kernels_while_loading() const;  // as the first launch did
  void warn(const std::string& warning);

 private:
  Launch& launch() { return profile_.launches.back(); }
  bool is_first_launch() const { return profile_.launches.size() == 1; }
  // A program, which runs from start to end once a launch and takes no turns within it.
  bool is_program() const { return config_.keys.at("runtime") == "command"; }
  void describe();
  void take_trace();
  Profile read(const protocol::Trace& trace);
  void keep_traced_calls(Launch traced, const TurnPlan& plan, bool has_first_call);
  std::vector<Iteration> run_turn(const TurnPlan& plan);
  Launch absorb(Profile part);
  void check(const Launch& part) const;

  Config config_;
  Profile& profile_;
  protocol::Request load_;
  std::optional<RemoteWorker> worker_;
  bool traces_ = false;           // as the worker's greeting says
  Profile layers_;                // what such a worker knows of the model, beyond its traces
  std::vector<int64_t> call_ns_;  // of calls after the first, which the pace is judged from
};

}  // namespace perfdiff
