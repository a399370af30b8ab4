#pragma once

#include "collector/store/database.h"

namespace perfdiff {

constexpr int64_t perfdiff_application_id = 0x70646966;  // "pdif"

constexpr int64_t first_version_with_series = 2;

// Those of `runs` that a RunSummary holds, after its id and in its order.
constexpr std::string_view summary_columns =
    "time, command, a_label, b_label, verdict, a_us, b_us, ratio, ratio_low, ratio_high, "
    "threshold, alarm_share, series, label, commit_hash, commit_time, commit_depth, is_pruned";

// What to select from, so that an older store has this release's columns and stays as it is.
std::string_view runs_table(int64_t version);

// How many migrations the store has had: 0 for an empty file. Throws InputError for another
// program's database, and for a store from a later release.
int64_t schema_version(const Database& database);

bool has_trials(const Database& database);  // their tables, which the first stores lack

// The table `sweep_points` comes with a store's first sweep. A release that does not know of it
// loses nothing by that, so it is no part of the schema's version.
bool has_sweeps(const Database& database);
void make_room_for_sweeps(Database& database);

// Brings an empty or older store up to this release's schema. Throws if it cannot be written.
void upgrade_schema(Database& database);

}  // namespace perfdiff
