#include "collector/store/store.h"

#include <fmt/format.h>
#include <zlib.h>

#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "collector/profile/json.h"
#include "collector/store/database.h"
#include "collector/store/digests.h"
#include "collector/store/parsing.h"
#include "collector/store/schema.h"
#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

constexpr int64_t greatest_zlib_ratio = 1032;

struct PackedProfile {
  std::string role;
  int64_t json_bytes = 0;
  std::string json_zlib;
};

PackedProfile pack(std::string role, const Profile& profile) {
  const std::string json = json_line(profile_to_json(profile));
  uLongf size = compressBound(json.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(json.data()), json.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return {std::move(role), std::ssize(json), std::move(packed)};
}

Profile unpack(const PackedProfile& packed) {
  const int64_t most_bytes = std::ssize(packed.json_zlib) * greatest_zlib_ratio;
  uLongf size = std::clamp<int64_t>(packed.json_bytes, 0, most_bytes);
  std::string json(size + profile_json_padding, '\0');
  if (uncompress(reinterpret_cast<Bytef*>(json.data()), &size,
                 reinterpret_cast<const Bytef*>(packed.json_zlib.data()),
                 packed.json_zlib.size()) != Z_OK) {
    throw MalformedProfile("it does not decompress");
  }
  json.resize(size);
  return stored_profile(std::move(json));
}

void insert_profiles(Database& database, int64_t run, const std::vector<PackedProfile>& profiles) {
  for (const PackedProfile& profile : profiles) {
    Statement(database,
              "INSERT INTO profiles (run, role, json_bytes, json_zlib) VALUES (?, ?, ?, ?)", run,
              profile.role, profile.json_bytes, std::as_bytes(std::span(profile.json_zlib)))
        .next_row();
  }
}

int64_t insert_summary(Database& database, const RunSummary& run) {
  const RunTag& tag = run.tag;
  return Statement(
             database,
             "INSERT INTO runs (uid, release, command, a_label, b_label, verdict, a_us, b_us, "
             "ratio, ratio_low, ratio_high, threshold, alarm_share, series, label, commit_hash, "
             "commit_time, commit_depth) VALUES (lower(hex(randomblob(16))), "
             "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
             std::string(PERFDIFF_VERSION), run.command, run.a_label, run.b_label, run.verdict,
             run.a_us, run.b_us, run.ratio, run.ratio_low, run.ratio_high, run.threshold,
             run.alarm_share, tag.series, tag.label, tag.commit, tag.commit_time, tag.commit_depth)
      .only_integer();
}

int64_t insert_run(Database& database, const RunSummary& run,
                   const std::map<std::string, const Profile*>& by_role) {
  std::vector<PackedProfile> profiles;
  profiles.reserve(by_role.size());
  std::map<std::string, Digest> digests;
  for (const auto& [role, profile] : by_role) {
    profiles.push_back(pack(role, *profile));
    if (!run.tag.series.empty()) digests[role] = digest_of(*profile);
  }
  WriteTransaction transaction(database);
  const int64_t id = insert_summary(database, run);
  insert_profiles(database, id, profiles);
  for (const auto& [role, digest] : digests) insert_digest(database, id, role, digest);
  transaction.commit();
  return id;
}

std::string trial_profile_role(int64_t number, std::string_view side) {
  return fmt::format("{}.{}", number, side);
}

void insert_settings(Database& database, int64_t run, int64_t number, const std::string& part,
                     const std::map<std::string, std::string>& settings) {
  for (const auto& [key, value] : settings) {
    Statement(database,
              "INSERT INTO trial_settings (run, number, part, key, value) VALUES (?, ?, ?, ?, ?)",
              run, number, part, key, value)
        .next_row();
  }
}

template <typename... Parameters>
std::vector<RunSummary> select_runs(const Database& database, const std::string& clause,
                                    const Parameters&... parameters) {
  const int64_t version = schema_version(database);
  if (version == 0) return {};
  Statement statement(
      database,
      fmt::format("SELECT id, {} FROM {} {}", summary_columns, runs_table(version), clause),
      parameters...);
  std::vector<RunSummary> runs;
  while (statement.next_row()) {
    RunSummary& run = runs.emplace_back();
    statement.read_row(run.id, run.time, run.command, run.a_label, run.b_label, run.verdict,
                       run.a_us, run.b_us, run.ratio, run.ratio_low, run.ratio_high, run.threshold,
                       run.alarm_share, run.tag.series, run.tag.label, run.tag.commit,
                       run.tag.commit_time, run.tag.commit_depth, run.is_pruned);
  }
  return runs;
}

RunSummary latest_run(const Database& database) {
  const std::vector<RunSummary> runs = select_runs(database, "ORDER BY id DESC LIMIT 1");
  if (runs.empty()) {
    throw InputError(
        fmt::format("{} holds no runs yet. `perfdiff run A B` saves one.", database.name()));
  }
  return runs.front();
}

// It is unpacked on a thread of its own, so that the sides of a pair take their time together.
std::future<Profile> select_profile(const Database& database, int64_t run,
                                    const std::string& role) {
  Statement statement(
      database, "SELECT json_bytes, json_zlib FROM profiles WHERE run = ? AND role = ?", run, role);
  std::optional<PackedProfile> packed;
  if (statement.next_row()) {
    packed.emplace();
    statement.read_row(packed->json_bytes, packed->json_zlib);
  }
  return std::async([packed = std::move(packed), name = database.name(), run, role] {
    try {
      if (!packed) throw MalformedProfile("it is missing");
      return unpack(*packed);
    } catch (const MalformedProfile& error) {
      throw InputError(fmt::format("{}: profile {} of run {} is damaged: {}. Measure it again.",
                                   name, role, run, error.what()));
    }
  });
}

std::map<std::string, std::string> select_settings(const Database& database, int64_t run,
                                                   int64_t number, const std::string& part) {
  Statement statement(
      database, "SELECT key, value FROM trial_settings WHERE run = ? AND number = ? AND part = ?",
      run, number, part);
  std::map<std::string, std::string> settings;
  for (std::string key, value; statement.next_row(); settings[key] = value) {
    statement.read_row(key, value);
  }
  return settings;
}

std::vector<Trial> select_trials(const Database& database, int64_t run) {
  Statement statement(
      database, "SELECT number, rule, role, failure FROM trials WHERE run = ? ORDER BY number",
      run);
  std::vector<Trial> trials;
  while (statement.next_row()) {
    Trial& trial = trials.emplace_back();
    int64_t number = 0;
    statement.read_row(number, trial.rule, trial.plan.role, trial.failure);
    trial.plan.setup = select_settings(database, run, number, "setup");
    trial.plan.change = select_settings(database, run, number, "change");
    if (!trial.failure.empty()) continue;
    auto before = select_profile(database, run, trial_profile_role(number, "before"));
    auto after = select_profile(database, run, trial_profile_role(number, "after"));
    trial.measured = {before.get(), after.get()};
  }
  return trials;
}

StoredRun with_profiles(const Database& database, const RunSummary& summary) {
  if (summary.is_pruned) {
    throw InputError(fmt::format(
        "run {} of {} was pruned, so its samples are gone. `perfdiff {}` still has its times.",
        summary.id, database.name(), summary.tag.series.empty() ? "show --list" : "history"));
  }
  std::future<Profile> a = select_profile(database, summary.id, "a");
  std::future<Profile> b;
  if (summary.b_label) b = select_profile(database, summary.id, "b");
  StoredRun run{.summary = summary, .a = a.get()};
  if (b.valid()) run.b = b.get();
  if (has_trials(database)) run.trials = select_trials(database, summary.id);
  return run;
}

bool is_sqlite_file(const std::filesystem::path& file) {
  const std::string magic = "SQLite format 3";
  std::string start(magic.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == magic;
}

// SQLite takes a file of one byte for an empty database, and would write over it.
void refuse_other_files(const std::filesystem::path& file) {
  std::error_code ignored;
  if (file.empty()) throw InputError("--db is empty. Give it a file's name, such as perfdiff.db.");
  if (!std::filesystem::exists(file, ignored)) return;
  if (!std::filesystem::is_regular_file(file, ignored)) {
    throw InputError(
        fmt::format("{} is not a file. Name one with --db, such as perfdiff.db.", file.string()));
  }
  if (std::ifstream(file).peek() != std::ifstream::traits_type::eof() && !is_sqlite_file(file)) {
    throw InputError(fmt::format(
        "{} is not a perfdiff store, and was left as it is. Name another file with --db.",
        file.string()));
  }
}

}  // namespace

Store::Store(std::unique_ptr<Database> database) : database_(std::move(database)) {}
Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;
Store::~Store() = default;

Store Store::open_for_writing(const std::filesystem::path& file) {
  refuse_other_files(file);
  std::error_code ignored;
  if (file.has_parent_path() && !std::filesystem::is_directory(file.parent_path(), ignored)) {
    throw InputError(fmt::format("{}: there is no folder {}. Create it, or change --db.",
                                 file.string(), file.parent_path().string()));
  }
  auto database = std::make_unique<Database>(file, Database::Access::create);
  upgrade_schema(*database);
  return Store(std::move(database));
}

Store Store::open_for_reading(const std::filesystem::path& file) {
  refuse_other_files(file);
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) {
    throw InputError(fmt::format(
        "There is no store at {}. `perfdiff run A B` creates one; --db names one elsewhere.",
        file.string()));
  }
  auto database = std::make_unique<Database>(file, Database::Access::existing);
  schema_version(*database);
  return Store(std::move(database));
}

int64_t Store::save(const RunSummary& summary, const Profile& a, const Profile& b) {
  RunSummary run = summary;
  run.a_label = a.label;
  run.b_label = b.label;
  return insert_run(*database_, run, {{"a", &a}, {"b", &b}});
}

int64_t Store::save(const RunSummary& summary, const Profile& only) {
  RunSummary run = summary;
  run.a_label = only.label;
  run.b_label.reset();
  return insert_run(*database_, run, {{"a", &only}});
}

void Store::add_trial(int64_t run, const Trial& trial) {
  Database& database = *database_;
  WriteTransaction transaction(database);
  const int64_t number = Statement(database,
                                   "INSERT INTO trials (run, number, rule, role, failure) "
                                   "SELECT ?1, count(*) + 1, ?2, ?3, ?4 FROM trials WHERE run = ?1 "
                                   "RETURNING number",
                                   run, trial.rule, trial.plan.role, trial.failure)
                             .only_integer();
  insert_settings(database, run, number, "setup", trial.plan.setup);
  insert_settings(database, run, number, "change", trial.plan.change);
  if (trial.failure.empty()) {
    insert_profiles(database, run,
                    {pack(trial_profile_role(number, "before"), trial.measured.a),
                     pack(trial_profile_role(number, "after"), trial.measured.b)});
  }
  transaction.commit();
}

void Store::add_to_sweep(int64_t first_run, int64_t run, const std::string& key,
                         const std::string& value) {
  WriteTransaction transaction(*database_);
  make_room_for_sweeps(*database_);
  // A sweep goes by its first run's uid, which a merge keeps.
  Statement(*database_,
            "INSERT INTO sweep_points (run, key, value, sweep) "
            "SELECT ?, ?, ?, uid FROM runs WHERE id = ?",
            run, key, value, first_run)
      .next_row();
  transaction.commit();
}

StoredRun Store::load(int64_t id) const {
  const ReadTransaction reading(*database_);
  const std::vector<RunSummary> runs = select_runs(*database_, "WHERE id = ?", id);
  if (runs.empty()) {
    throw InputError(fmt::format("{} has no run {}. Its latest is run {}.", database_->name(), id,
                                 latest_run(*database_).id));
  }
  return with_profiles(*database_, runs.front());
}

StoredRun Store::load_latest() const { return load(latest_run(*database_).id); }

std::vector<RunSummary> Store::list() const { return select_runs(*database_, "ORDER BY id"); }

std::vector<RunSummary> Store::list_series(const std::string& series) const {
  return select_runs(*database_,
                     "WHERE series = ? ORDER BY iif(commit_time = '', time, commit_time), "
                     "commit_depth, time, id",
                     series);
}

std::vector<SeriesSummary> Store::all_series() const {
  if (schema_version(*database_) < first_version_with_series) return {};
  Statement statement(*database_,
                      "SELECT series, count(*), max(time) FROM runs WHERE series != '' "
                      "GROUP BY series ORDER BY series");
  std::vector<SeriesSummary> all;
  while (statement.next_row()) {
    SeriesSummary& series = all.emplace_back();
    statement.read_row(series.name, series.runs, series.latest_time);
  }
  return all;
}

std::map<int64_t, RunDigests> Store::digests(const std::string& series) const {
  if (schema_version(*database_) < first_version_with_series) return {};
  return select_digests(*database_, series);
}

std::optional<StoredSweep> Store::sweep_of(int64_t run) const {
  if (!has_sweeps(*database_)) return std::nullopt;
  Statement statement(*database_,
                      "SELECT run, key, value FROM sweep_points "
                      "WHERE sweep = (SELECT sweep FROM sweep_points WHERE run = ?) ORDER BY run",
                      run);
  StoredSweep sweep;
  while (statement.next_row()) {
    int64_t id = 0;
    std::string value;
    statement.read_row(id, sweep.key, value);
    for (RunSummary& summary : select_runs(*database_, "WHERE id = ?", id)) {
      sweep.points.push_back({value, std::move(summary)});
    }
  }
  if (sweep.points.empty()) return std::nullopt;
  return sweep;
}

bool is_store_file(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored) || !is_sqlite_file(file)) return false;
  constexpr int application_id_offset = 68;
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(application_id_offset);
  int64_t id = 0;
  for (int byte = 0; byte < 4; ++byte) id = id * 256 + stream.get();
  return id == perfdiff_application_id;
}

}  // namespace perfdiff
