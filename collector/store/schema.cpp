#include "collector/store/schema.h"

#include <fmt/format.h>

#include <array>

#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

// Migration N takes a store from version N to N + 1. Released ones never change: add another.
constexpr auto migrations = std::to_array<const char*>({
    R"(CREATE TABLE runs (
         id INTEGER PRIMARY KEY AUTOINCREMENT,
         time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
         release TEXT NOT NULL,
         command TEXT NOT NULL,
         a_label TEXT NOT NULL,
         b_label TEXT,
         verdict TEXT,
         a_us REAL,
         b_us REAL,
         ratio REAL,
         ratio_low REAL,
         ratio_high REAL,
         threshold REAL);
       CREATE TABLE profiles (
         run INTEGER NOT NULL REFERENCES runs (id),
         role TEXT NOT NULL,
         json_bytes INTEGER NOT NULL,
         json_zlib BLOB NOT NULL,
         PRIMARY KEY (run, role));)",
    R"(ALTER TABLE runs ADD alarm_share REAL NOT NULL DEFAULT 1;
       ALTER TABLE runs ADD series TEXT NOT NULL DEFAULT '';
       ALTER TABLE runs ADD label TEXT NOT NULL DEFAULT '';
       ALTER TABLE runs ADD commit_hash TEXT NOT NULL DEFAULT '';
       ALTER TABLE runs ADD commit_time TEXT NOT NULL DEFAULT '';
       ALTER TABLE runs ADD commit_depth INTEGER NOT NULL DEFAULT 0;
       ALTER TABLE runs ADD is_pruned INTEGER NOT NULL DEFAULT 0;
       ALTER TABLE runs ADD uid TEXT;
       UPDATE runs SET uid = printf('%d %s %!.15g %!.15g %s', id, time, a_us, b_us, a_label);
       CREATE UNIQUE INDEX runs_by_uid ON runs (uid);
       CREATE INDEX runs_by_series ON runs (series);
       CREATE TABLE op_lists (
         id INTEGER PRIMARY KEY,
         names TEXT NOT NULL UNIQUE);
       CREATE TABLE digests (
         run INTEGER NOT NULL REFERENCES runs (id),
         role TEXT NOT NULL,
         hardware TEXT NOT NULL,
         build INTEGER NOT NULL,
         op_list INTEGER NOT NULL REFERENCES op_lists (id),
         op_shares BLOB NOT NULL,
         PRIMARY KEY (run, role));)",
});

// The first stores of version 1 lack these, and so do those that were migrated from them.
constexpr const char* trial_tables =
    R"(CREATE TABLE IF NOT EXISTS trials (
         run INTEGER NOT NULL REFERENCES runs (id),
         number INTEGER NOT NULL,
         rule TEXT NOT NULL,
         role TEXT NOT NULL,
         failure TEXT NOT NULL,
         PRIMARY KEY (run, number));
       CREATE TABLE IF NOT EXISTS trial_settings (
         run INTEGER NOT NULL,
         number INTEGER NOT NULL,
         part TEXT NOT NULL,
         key TEXT NOT NULL,
         value TEXT NOT NULL,
         PRIMARY KEY (run, number, part, key),
         FOREIGN KEY (run, number) REFERENCES trials (run, number));)";

bool has_table(const Database& database, const std::string& name) {
  return Statement(database, "SELECT count(*) FROM sqlite_master WHERE name = ?", name)
             .only_integer() > 0;
}

}  // namespace

std::string_view runs_table(int64_t version) {
  if (version >= first_version_with_series) return "runs";
  // The uid is the one that the migration gives, so a copy merges alike before it and after.
  return "(SELECT *, 1 AS alarm_share, '' AS series, '' AS label, '' AS commit_hash, "
         "'' AS commit_time, 0 AS commit_depth, 0 AS is_pruned, "
         "printf('%d %s %!.15g %!.15g %s', id, time, a_us, b_us, a_label) AS uid FROM runs)";
}

int64_t schema_version(const Database& database) {
  // One statement, so that all three are from the same moment while others create the store.
  Statement statement(database,
                      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                      "FROM pragma_application_id, pragma_user_version");
  int64_t application_id = 0;
  int64_t version = 0;
  int64_t objects = 0;
  statement.next_row();
  statement.read_row(application_id, version, objects);
  if (application_id == 0 && version == 0 && objects == 0) return 0;
  if (application_id != perfdiff_application_id || version < 1) {
    throw InputError(fmt::format(
        "{} is another program's database, and was left as it is. Name another file with --db.",
        database.name()));
  }
  if (version > std::ssize(migrations)) {
    throw InputError(fmt::format(
        "{} is from a later perfdiff (schema {}; this one knows up to {}), and was left "
        "as it is. Upgrade perfdiff, or name another file with --db.",
        database.name(), version, migrations.size()));
  }
  return version;
}

bool has_trials(const Database& database) { return has_table(database, "trials"); }

bool has_sweeps(const Database& database) { return has_table(database, "sweep_points"); }

void make_room_for_sweeps(Database& database) {
  database.execute(R"(CREATE TABLE IF NOT EXISTS sweep_points (
                        run INTEGER PRIMARY KEY REFERENCES runs (id),
                        sweep TEXT NOT NULL,
                        key TEXT NOT NULL,
                        value TEXT NOT NULL))");
}

void upgrade_schema(Database& database) {
  WriteTransaction transaction(database);
  for (int64_t version = schema_version(database); version < std::ssize(migrations); ++version) {
    database.execute(migrations.at(version));
  }
  database.execute(trial_tables);
  // Set even when nothing changed: only a real write shows that a later save can succeed.
  database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                               perfdiff_application_id, migrations.size()));
  transaction.commit();
}

}  // namespace perfdiff
