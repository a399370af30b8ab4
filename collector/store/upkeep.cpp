#include <fmt/format.h>

#include <algorithm>

#include "collector/store/database.h"
#include "collector/store/schema.h"
#include "collector/store/store.h"

// Merging and pruning.
namespace perfdiff {
namespace {

// "?, ?, ?" for "a, b, c"
std::string marks_for(std::string_view columns) {
  const std::vector<char> marks(std::ranges::count(columns, ',') + 1, '?');
  return fmt::to_string(fmt::join(marks, ", "));
}

// One run on its way from one store to another, where it has another number.
struct RunCopy {
  const Database& source;
  Database& target;
  int64_t source_id = 0;
  int64_t target_id = 0;

  // Those that are there already stay as they are.
  void copy_rows(std::string_view table, std::string_view columns) const {
    Statement rows(source, fmt::format("SELECT ?, {} FROM {} WHERE run = ?", columns, table),
                   target_id, source_id);
    Statement(target, fmt::format("INSERT OR IGNORE INTO {} (run, {}) VALUES (?, {})", table,
                                  columns, marks_for(columns)))
        .run_for_each(rows);
  }

  void copy_measurements() const {
    copy_rows("profiles", "role, json_bytes, json_zlib");
    if (!has_trials(source)) return;
    copy_rows("trials", "number, rule, role, failure");
    copy_rows("trial_settings", "number, part, key, value");
  }

  void copy_digests() const {
    Statement lists(source, "SELECT names FROM digests JOIN op_lists ON id = op_list WHERE run = ?",
                    source_id);
    Statement(target, "INSERT OR IGNORE INTO op_lists (names) VALUES (?)").run_for_each(lists);
    Statement rows(source,
                   "SELECT ?, role, hardware, build, op_shares, names "
                   "FROM digests JOIN op_lists ON id = op_list WHERE run = ?",
                   target_id, source_id);
    Statement(target,
              "INSERT INTO digests (run, role, hardware, build, op_shares, op_list) "
              "SELECT ?, ?, ?, ?, ?, id FROM op_lists WHERE names = ?")
        .run_for_each(rows);
  }

  void copy_summary(int64_t version) {
    const std::string columns = fmt::format("uid, release, {}", summary_columns);
    Statement row(source,
                  fmt::format("SELECT {} FROM {} WHERE id = ?", columns, runs_table(version)),
                  source_id);
    Statement(target, fmt::format("INSERT INTO runs ({}) VALUES ({})", columns, marks_for(columns)))
        .run_for_each(row);
    target_id = Statement(target, "SELECT last_insert_rowid()").only_integer();
  }

  // A copy of a store may have been taken before the run's experiments ended.
  bool lacks_trials() const {
    constexpr std::string_view count = "SELECT count(*) FROM trials WHERE run = ?";
    return has_trials(source) &&
           Statement(target, "SELECT is_pruned FROM runs WHERE id = ?", target_id).only_integer() ==
               0 &&
           Statement(target, count, target_id).only_integer() <
               Statement(source, count, source_id).only_integer();
  }
};

int64_t copy_runs(const Database& source, Database& target) {
  const ReadTransaction reading(source);
  const int64_t version = schema_version(source);
  if (version == 0) return 0;
  Statement runs(source, fmt::format("SELECT id, uid FROM {} ORDER BY id", runs_table(version)));
  const bool copies_sweeps = has_sweeps(source);
  if (copies_sweeps) make_room_for_sweeps(target);
  int64_t added = 0;
  while (runs.next_row()) {
    RunCopy copy{source, target};
    std::string uid;
    runs.read_row(copy.source_id, uid);
    copy.target_id = Statement(target, "SELECT id FROM runs WHERE uid = ?", uid).only_integer();
    if (copy.target_id == 0) {
      copy.copy_summary(version);
      copy.copy_measurements();
      if (version >= first_version_with_series) copy.copy_digests();
      ++added;
    } else if (copy.lacks_trials()) {
      copy.copy_measurements();
    }
    if (copies_sweeps) copy.copy_rows("sweep_points", "sweep, key, value");
  }
  return added;
}

}  // namespace

int64_t Store::merge(const Store& other) {
  WriteTransaction transaction(*database_);
  const int64_t added = copy_runs(*other.database_, *database_);
  transaction.commit();
  return added;
}

void Store::prune(const std::vector<int64_t>& runs) {
  Database& database = *database_;
  WriteTransaction transaction(database);
  for (const int64_t run : runs) {
    for (const char* table : {"profiles", "trial_settings", "trials"}) {
      Statement(database, fmt::format("DELETE FROM {} WHERE run = ?", table), run).next_row();
    }
    Statement(database, "UPDATE runs SET is_pruned = 1 WHERE id = ?", run).next_row();
  }
  transaction.commit();
  // Also with nothing to prune, since an earlier prune may have been killed just here.
  if (Statement(database, "PRAGMA freelist_count").only_integer() > 0) database.execute("VACUUM");
}

}  // namespace perfdiff
