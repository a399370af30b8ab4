#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "collector/import/table/cells.h"
#include "collector/profile/profile.h"

// Finds tables of times in a log or a CSV file. A column is named by the key_of() its heading, less
// any unit of time, or by a list of such keys: "avg|avgtime" finds "Avg. Time (ms)".
namespace perfdiff::importers::table {

// What makes a table of one kind.
struct Form {
  std::string_view time;
  double unit_us = 1;                    // where that column's heading has no unit
  std::vector<std::string_view> others;  // with `time`, the columns that a whole row fills
  bool has_bare_text = false;            // see joined_around_numbers
  bool has_row_per_call = false;         // and not one for each op
};

struct Column {
  std::string key;
  std::optional<double> unit_us;
  std::optional<char> decimal_mark;
};

struct Row {
  Cells cells;
  size_t line = 0;
  double us = 0;
};

struct Table {
  std::string_view title;     // the last line of text above it
  std::string_view preamble;  // all that lies between it and the last table of its form
  std::string_view rest;      // all that follows its header
  bool is_aligned = false;    // by spaces
  std::vector<Column> columns;
  std::vector<Row> rows;
  int broken_rows = 0;  // left out, as they lack cells

  bool has(std::string_view column) const;
  std::string_view text(const Row& row, std::string_view column) const;  // empty with no such cell
  std::optional<double> number(const Row& row, std::string_view column) const;
};

bool has_table(std::string_view text, const Form& form);

// They refer to `text`. Throws InputError for a row whose time is not one.
std::vector<Table> tables_in(std::string_view text, const Form& form);

// Counts a table's broken rows as a loss.
void note_broken_rows(Profile& profile, const Table& table);

// The same, for a table with each row's percentage of the time in `column`. If they show that a
// little is missing, that is a loss too, and stays in the total. If much is, this throws
// InputError.
void note_missing_rows(Profile& profile, const Table& table, std::string_view column);

// Counts the tables that a file has besides the one that was read as a loss.
void note_other_tables(Profile& profile, size_t count);

}  // namespace perfdiff::importers::table
