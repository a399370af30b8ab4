#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "analyzer/stats/launch_times.h"
#include "cli/commands.h"
#include "cli/gui_program.h"
#include "cli/measuring.h"
#include "cli/report/terminal_parts.h"
#include "cli/report/units.h"
#include "collector/config/ini.h"
#include "collector/config/keys.h"
#include "collector/config/runtime_keys.h"
#include "collector/record/record.h"

namespace perfdiff::cli {
namespace {

constexpr const char* small_model = "zoo:conv2d(size=28)";
constexpr size_t noise_launches = 8;
// Launch pairs that differ by more need over the default budget to rule out 2%.
constexpr double most_workable_noise = 0.03;

struct Checkup {
  std::string subject;
  bool is_ok = false;
  std::string found;
  std::string fix;
};

// Of the user's settings, each runtime gets those that it has.
Config config_for(const Arguments& arguments, const std::map<std::string, std::string>& own) {
  std::vector<std::string> lines;
  for (const std::string& line : arguments.all("set")) {
    const std::string key = canonical_key(parse_override(line).key);
    const bool is_its_own = key != "worker" || !own.contains("runtime");
    if (!is_known_key(key) || (is_its_own && has_key(runtime_in(own), key))) lines.push_back(line);
  }
  for (const auto& [key, value] : own) lines.push_back(fmt::format("{}={}", key, value));
  Config config = load_config(small_model, lines);
  config.label = "";
  return config;
}

// A worker's complaint already names the gap and what to do.
Checkup attempt(const std::string& subject, const std::function<Checkup()>& check) {
  try {
    Checkup checkup = check();
    checkup.subject = subject;
    return checkup;
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    return {subject, false, "", std::string(message.substr(message.starts_with(": ") ? 2 : 0))};
  }
}

Profile quick_profile(const Config& config) {
  return measure_one(config, {}, [](const Profile& /*so_far*/) { return true; });
}

Checkup check_runtime(const Config& config) {
  Profile found = survey_runtime(config);
  found.warnings.insert(found.warnings.begin(), found.environment.runtime_version);
  return {.is_ok = true, .found = report::joined_known(found.warnings, "; ")};
}

Checkup check_cores(const Environment& environment) {
  const double cores = environment.usable_cores.value_or(1);
  Checkup checkup{"cores", cores >= 1,
                  fmt::format("{:g} usable, on {}", cores, environment.cpu_model)};
  if (cores < 1) checkup.fix = "A CPU quota stalls calls at random. Raise it to a whole core.";
  return checkup;
}

Checkup check_counters(const Profile& profile) {
  std::vector<std::string> read;
  for (const Counters& counters : profile.launches.front().counters) {
    for (const auto& [name, count] : counters) {
      if (std::ranges::count(read, name) == 0) read.push_back(name);
    }
  }
  Checkup checkup{"counters", profile.losses.empty(), report::joined_known(read, ", ")};
  if (checkup.is_ok) return checkup;
  const Loss& loss = profile.losses.front();
  checkup.fix =
      fmt::format("No {}: {}. Verdicts and causes do not need them.", loss.what, loss.reason);
  return checkup;
}

Checkup check_gpu(const Config& config) {
  const Profile profile = quick_profile(config);
  const Gpu& gpu = profile.environment.gpu.value();
  return {.is_ok = profile.losses.empty(),
          .found = fmt::format("{}, driver {}", gpu.name, gpu.driver_version),
          .fix = profile.losses.empty() ? "" : profile.losses.front().reason};
}

// How much one build differs from itself, from one launch pair to the next.
Checkup check_noise(const Config& config) {
  const ProfilePair pair = measure_pair(
      config, config, {.probes = false},
      [](const ProfilePair& so_far) { return so_far.a.launches.size() >= noise_launches; });
  const stats::PairedTimes times = stats::time_launch_pairs(pair.a, pair.b);
  double variance = 0;
  for (size_t i = 0; i < times.a.size(); ++i) {
    variance += std::pow(std::log(times.b[i].us / times.a[i].us), 2) / times.a.size();
  }
  const double noise = std::sqrt(variance);
  Checkup checkup{.is_ok = noise <= most_workable_noise,
                  .found = fmt::format("a build differs from itself by {} in a launch pair",
                                       report::share_text(noise))};
  if (!checkup.is_ok) {
    checkup.fix =
        "Small changes will be inconclusive. Stop other programs, or raise --budget or "
        "--threshold.";
  }
  return checkup;
}

Checkup check_recording() {
  if (record::can_record()) return {"record", true, "libperfdiff_inject.so is installed"};
  return {"record", false, "",
          "`record` and a command's NVTX ranges need libperfdiff_inject.so. Install the CUDA "
          "toolkit, and build with -DPERFDIFF_CUDA=ON."};
}

Checkup check_window() {
  if (std::filesystem::exists(gui_program())) return {"gui", true, "perfdiff-gui is installed"};
  return {"gui", false, "", fmt::format("`gui` needs perfdiff-gui. {}", how_to_get_gui)};
}

std::vector<Checkup> check_all(const Arguments& arguments, ProgressLine& progress) {
  const Config bundled = config_for(arguments, {});
  std::vector<Checkup> checkups;
  const auto add = [&](const std::string& subject, const std::function<Checkup()>& check) {
    progress.show("checking " + subject);
    checkups.push_back(attempt(subject, check));
  };
  std::optional<Profile> profile;
  add("bundled", [&] {
    const Environment& environment = profile.emplace(quick_profile(bundled)).environment;
    return Checkup{.is_ok = true,
                   .found = environment.runtime_version + "; " + environment.instruction_set};
  });
  for (const char* runtime : {"onnxruntime", "pytorch", "tvm"}) {
    const Config config = config_for(arguments, {{"runtime", runtime}});
    add(runtime, [&] { return check_runtime(config); });
  }
  checkups.push_back(check_recording());
  checkups.push_back(check_window());
  if (!profile) {
    checkups.push_back({"host", false, "",
                        "The GPU, cores, counters and noise were not checked. That needs the "
                        "bundled compiler."});
    return checkups;
  }
  add("GPU",
      [&] { return check_gpu(with_settings(bundled, {{"device", "cuda"}, {"threads", ""}})); });
  checkups.push_back(check_cores(profile->environment));
  checkups.push_back(check_counters(*profile));
  add("noise", [&] { return check_noise(bundled); });
  return checkups;
}

std::string doctor_text(const std::vector<Checkup>& checkups) {
  using report::Tone;
  report::Page page(output_screen());
  for (const Checkup& checkup : checkups) {
    const report::Cell label{
        fmt::format("{:<4} {:<12} ", checkup.is_ok ? "ok" : "gap", checkup.subject),
        checkup.is_ok ? Tone::good : Tone::caution};
    page.labelled(label, report::joined_known({checkup.found, checkup.fix}, ". "));
  }
  return page.text();
}

std::string doctor_json(const std::vector<Checkup>& checkups) {
  nlohmann::json list = nlohmann::json::array();
  for (const auto& [subject, is_ok, found, fix] : checkups) {
    list.push_back({{"subject", subject}, {"ok", is_ok}, {"found", found}, {"fix", fix}});
  }
  return report::document({{"checks", list}});
}

void doctor(const Arguments& arguments) {
  const Output output(arguments, files_in_use(arguments));
  const std::vector<Checkup> checkups = [&] {
    ProgressLine progress;
    return check_all(arguments, progress);
  }();
  output.deliver(doctor_text(checkups), doctor_json(checkups));
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Say which runtimes, GPU and counters there are, and how noisy the host is",
          .description =
              "Each gap comes with what to do about it. `python` and `launcher` choose the "
              "environment and the host to look at. The exit status is 0 whatever is found.",
          .flags = {set_flag()},
          .examples = {"perfdiff doctor", "perfdiff doctor --set python=venv/bin/python"},
          .run = doctor};
}

}  // namespace perfdiff::cli
