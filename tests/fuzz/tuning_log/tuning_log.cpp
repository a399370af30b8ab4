// The bytes as a tuning log, and as the text of one schedule.

#include <stdexcept>

#include "compiler_core/model/error.h"
#include "compiler_core/select/schedule_text.h"
#include "compiler_core/tune/log_file.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch_folder.h"

namespace {

using namespace perfdiff::compiler;

void check_round_trip(const Schedule& schedule) {
  const std::string text = schedule_text(schedule);
  if (parse_schedule(text) != schedule) throw std::logic_error(text + " reads back changed");
}

void read_and_look_up(const std::string& content) {
  static const perfdiff::testing::ScratchFolder folder;
  std::vector<std::string> warnings;
  const TuningLog log = read_tuning_log(folder.write("log", content), warnings);

  const Implementation direct{.name = "direct"};
  const Implementation winograd{.name = "winograd"};
  const Workload workload{"conv", 1, "Nx3", "f32", "row-major", "none"};
  const std::vector<Trial> best = log.best_trials(workload, {&direct, &winograd}, {"znver3"});
  for (const Trial& trial : best) check_round_trip(trial.schedule);
  if (best.empty()) log.miss(workload, {&direct, &winograd});
}

}  // namespace

void fuzz_one(std::string_view bytes) {
  const std::string content(bytes);
  std::optional<Schedule> schedule;
  try {
    schedule = parse_schedule(content);
  } catch (const perfdiff::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a pass.
  }
  if (schedule) check_round_trip(*schedule);
  try {
    read_and_look_up(content);
  } catch (const perfdiff::InputError&) {  // NOLINT(bugprone-empty-catch)
  }
}
