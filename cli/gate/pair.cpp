#include "cli/gate/pair.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/merge.h"
#include "cli/gate/baseline.h"
#include "cli/gate/setup_error.h"
#include "cli/measuring.h"
#include "cli/profile_sources.h"
#include "cli/recorded_side.h"

namespace perfdiff::cli {
namespace {

bool is_build(const gate::SideSpec& side) { return std::ranges::any_of(side.names, names_a_build); }

Config config_of(const gate::SideSpec& side) {
  if (side.names.size() > 1 || !side.companions.empty()) {
    throw InputError(
        fmt::format("{} is a build, which is measured afresh. Other files can join only a profile.",
                    side.names.front()));
  }
  return load_config(side.names.front(), side.overrides);
}

gate::Judgement judgement_of(const report::ComparisonReport& report, const gate::Policy& policy) {
  return judge(report.a, report.b, report.diagnosis, policy);
}

// A measurement that cannot be trusted must not enter a history.
void untag_if_unsound(const gate::Judgement& judgement, ComparingOptions& options) {
  if (judgement.outcome == gate::Outcome::error) options.tag = {};
}

Gated gate_builds(const Config& a, const Config& b, const gate::Policy& policy,
                  ComparingOptions options) {
  Store store = as_setup([&] { return Store::open_for_writing(options.store_file); });
  options.compare.drift.reset();
  const auto judged = [&](const ProfilePair& pair) {
    return judge(pair.a, pair.b, diagnose(pair.a, pair.b, options.compare), policy);
  };
  const auto measure = [&] {
    try {
      return measure_builds(a, b, options, [&](const ProfilePair& so_far) {
        return is_settled(so_far.a, so_far.b, options.compare) &&
               !needs_more_samples(judged(so_far));
      });
    } catch (const InputError&) {
      as_setup([&] { check_with_worker(a); });  // only a worker can tell that A's model is at fault
      throw;
    }
  };
  Gated gated;
  ProfilePair measured = measure();
  if (needs_second_measurement(judged(measured))) {
    gated.first_measurement = compare(measured.a, measured.b, options.compare).total;
    options.progress_prefix += "again: ";
    measured = measure();
  }
  const gate::Judgement untested = judged(measured);
  options.verifies = options.verifies && untested.outcome == gate::Outcome::fail;
  untag_if_unsound(untested, options);
  gated.compared = explain_builds(a, b, std::move(measured), options, store);
  gated.judgement = judgement_of(gated.compared.report, policy);
  return gated;
}

// One side of a comparison that does not take turns. Names are checked before anything is measured.
class LoneSide {
 public:
  LoneSide(const gate::SideSpec& side, const ComparingOptions& options) : options_(options) {
    if (is_build(side)) {
      config_ = config_of(side);
    } else if (is_baseline(side.names.front())) {
      if (side.names.size() > 1) throw InputError("a baseline must be alone on its side.");
      baseline_.emplace(side.names.front(), options.store_file);
    } else {
      recorded_ = recorded_side(side.names, side.companions, options.store_file);
    }
  }

  bool is_measured() const { return config_.has_value(); }

  Profile profile(const Environment& other_host) {
    if (baseline_) return baseline_->recordings_for(other_host);
    if (!config_) return recorded_;
    return merge_recordings({with_progress(options_.budget_seconds, [&](const auto& measuring) {
      return measure_one(*config_, measuring,
                         [](const Profile& so_far) { return is_settled(so_far); });
    })});
  }

 private:
  const ComparingOptions& options_;
  std::optional<Config> config_;
  std::optional<Baseline> baseline_;
  Profile recorded_;
};

Gated gate_recordings(const gate::PairSpec& spec, const gate::Policy& policy,
                      ComparingOptions options) {
  for (const auto& [side, other] : {std::pair(&spec.a, &spec.b), {&spec.b, &spec.a}}) {
    for (const std::string& line : side->overrides) {
      if (is_build(*side) || (is_build(*other) && std::ranges::count(other->overrides, line) > 0))
        continue;
      throw InputError(fmt::format("{} was recorded already, so `{}` cannot be set on it.",
                                   side->names.front(), line));
    }
  }
  options.compare.took_turns = false;
  LoneSide a = as_setup([&] { return LoneSide(spec.a, options); });
  LoneSide b(spec.b, options);
  Gated gated;
  report::ComparisonReport& report = gated.compared.report;
  const auto compare_sides = [&] {
    Profile b_profile = b.profile({});
    Profile a_profile = as_setup([&] { return a.profile(b_profile.environment); });
    report = compare_recordings(std::move(a_profile), std::move(b_profile), options.compare);
    gated.judgement = judgement_of(report, policy);
  };
  compare_sides();
  if (needs_second_measurement(gated.judgement) && (a.is_measured() || b.is_measured())) {
    gated.first_measurement = report.diagnosis.comparison.total;
    compare_sides();
  }
  untag_if_unsound(gated.judgement, options);
  if (!is_slow_to_save(report) || !options.tag.series.empty()) {
    try_to_save(gated.compared, "this run was", [&] {
      const RunSummary summary = summary_of(report.diagnosis.comparison, options);
      report.saved = {Store::open_for_writing(options.store_file).save(summary, report.a, report.b),
                      options.store_file};
    });
  }
  return gated;
}

}  // namespace

Gated gate_pair(const gate::PairSpec& spec, const gate::Policy& policy, ComparingOptions options) {
  options.compare.threshold = allowed_threshold(policy);
  if (!is_build(spec.a) || !is_build(spec.b)) return gate_recordings(spec, policy, options);
  const Config a = as_setup([&] { return config_of(spec.a); });
  return gate_builds(a, config_of(spec.b), policy, options);
}

}  // namespace perfdiff::cli
