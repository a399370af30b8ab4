#include "collector/import/table/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "collector/import/table/numbers.h"
#include "collector/import/table/text.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff::importers::table {
namespace {

struct Header {
  char separator = ' ';
  std::vector<Extent> extents;  // if it is aligned by spaces
  std::vector<Column> columns;
};

std::optional<size_t> index_of(const std::vector<Column>& columns, std::string_view name) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (is_one_of(columns[i].key, name)) return i;
  }
  return {};
}

Column column_headed(std::string_view heading) {
  std::vector<std::string> words = words_of(heading);
  Column column;
  if (words.size() > 1) column.unit_us = microseconds_in(words.back());
  if (column.unit_us) words.pop_back();
  column.key = fmt::to_string(fmt::join(words, ""));
  return column;
}

Cells cells_under(const Header& header, std::string_view line) {
  return header.separator == ' ' ? aligned_cells(line, header.extents)
                                 : delimited_cells(line, header.separator);
}

std::optional<Header> header_in(std::string_view line, const Form& form) {
  if (line.size() > 4096 || !has(lowered(line), form.time.substr(0, 3))) return {};
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    Header header{.separator = separator, .extents = extents_in(line)};
    for (const std::string& heading : cells_under(header, line))
      header.columns.push_back(column_headed(heading));
    const auto is_there = [&](std::string_view name) { return index_of(header.columns, name); };
    if (is_there(form.time) &&
        std::ranges::all_of(form.others, [&](auto name) { return is_there(name).has_value(); }))
      return header;
  }
  return {};
}

// Blank, or a rule.
bool is_filler(std::string_view line) {
  return line.find_first_not_of(" \t,;|+-=:\"") == std::string_view::npos;
}

Cells row_under(const Header& header, std::string_view line, const Form& form) {
  const auto count = static_cast<size_t>(std::ranges::count_if(
      header.columns, [](const Column& column) { return !column.key.empty(); }));
  const bool by_blanks = header.separator == ' ' || header.separator == '\t';
  if (!form.has_bare_text) return cells_under(header, line);
  const std::vector<std::string_view> words = pieces_of(line, " \t");
  const bool has_tabs = header.separator == '\t' && has(line, "\t");
  Cells cells = by_blanks && !has_tabs ? Cells(words.begin(), words.end())
                                       : delimited_cells(line, header.separator);
  return joined_around_numbers(std::move(cells), count, by_blanks ? " " : ", ");
}

// A number such as 1,234 is read as the others of its column are, or else as those of the table.
void find_decimal_marks(Table& table, char likeliest) {
  for (const Row& row : table.rows) {
    for (size_t i = 0; i < std::min(row.cells.size(), table.columns.size()); ++i) {
      std::optional<char>& mark = table.columns[i].decimal_mark;
      if (!mark && number_in(row.cells[i])) mark = decimal_mark_of(row.cells[i]);
    }
  }
  for (const Column& column : table.columns) likeliest = column.decimal_mark.value_or(likeliest);
  for (Column& column : table.columns)
    column.decimal_mark = column.decimal_mark.value_or(likeliest);
}

void read_times(Table& table, const Form& form) {
  const double unit_us =
      table.columns[*index_of(table.columns, form.time)].unit_us.value_or(form.unit_us);
  for (Row& row : table.rows) {
    std::optional<double> us = table.number(row, form.time);
    if (us) *us *= unit_us;
    row.us = checked_time(
        us, fmt::format("\"{:.40}\" on line {}", table.text(row, form.time), row.line));
  }
}

// Reads from lines[next] up to the next header of any kind, where it leaves `next`.
Table read_rows(Header header, const std::vector<std::string_view>& lines, size_t& next,
                const Form& form) {
  Table table{.is_aligned = header.separator == ' ', .columns = header.columns};
  if (form.has_bare_text)
    std::erase_if(table.columns, [](const Column& column) { return column.key.empty(); });
  bool is_amid_rows = true;
  for (const size_t first = next; next < lines.size(); ++next) {
    const std::string_view line = lines[next];
    if (is_filler(line)) {
      // A heading can be centred, but the dashes under it span its column.
      if (extents_in(line).size() == header.extents.size()) header.extents = extents_in(line);
      continue;
    }
    Row row{.cells = row_under(header, line, form), .line = next + 1};
    if (std::ranges::none_of(row.cells, [](auto& cell) { return number_in(cell).has_value(); })) {
      const auto words = std::ranges::count_if(row.cells, [](auto& cell) { return !cell.empty(); });
      if (header_in(line, form) || (words > 3 && next > first)) break;
      is_amid_rows = next == first;
      continue;
    }
    const auto is_filled = [&](std::string_view name) { return !table.text(row, name).empty(); };
    if (is_filled(form.time) && std::ranges::all_of(form.others, is_filled)) {
      table.rows.push_back(std::move(row));
      if (!form.has_row_per_call) check_op_count(table.rows.size());
      is_amid_rows = true;
    } else if (is_amid_rows) {
      ++table.broken_rows;
    }
  }
  find_decimal_marks(table, header.separator == ';' ? ',' : '.');
  read_times(table, form);
  return table;
}

// 100 unless the rows' percentages fall short of that by more than their rounding.
double percent_held(const Table& table, std::string_view column) {
  double percent = 0;
  double counted_us = 0;
  double all_us = 0;
  for (const Row& row : table.rows) {
    const std::optional<double> share = table.number(row, column);
    if (!share) return 100;
    percent += *share;
    counted_us += *share > 0 ? row.us : 0;
    all_us += row.us;
  }
  if (counted_us <= 0 || percent <= 0) return 100;
  const double step = std::abs(std::remainder(percent, 0.1)) < 1e-6 ? 0.1 : 0.01;
  // Rows that round to zero all err one way, so their times count. Other errors mostly cancel.
  percent *= all_us / counted_us;
  return percent < 100 - step * std::sqrt(static_cast<double>(table.rows.size())) ? percent : 100;
}

}  // namespace

bool Table::has(std::string_view column) const { return index_of(columns, column).has_value(); }

std::string_view Table::text(const Row& row, std::string_view column) const {
  const std::optional<size_t> index = index_of(columns, column);
  return index && *index < row.cells.size() ? row.cells[*index] : std::string_view();
}

std::optional<double> Table::number(const Row& row, std::string_view column) const {
  const std::optional<size_t> index = index_of(columns, column);
  if (!index) return {};
  return number_in(text(row, column), *columns[*index].decimal_mark);
}

bool has_table(std::string_view text, const Form& form) {
  return std::ranges::any_of(
      log_lines(text), [&](std::string_view line) { return header_in(line, form).has_value(); });
}

std::vector<Table> tables_in(std::string_view text, const Form& form) {
  const std::vector<std::string_view> lines = log_lines(text);
  std::vector<Table> tables;
  size_t last_header = 0;
  for (size_t next = 0; next < lines.size();) {
    const size_t at = next++;
    std::optional<Header> header = header_in(lines[at], form);
    if (!header) continue;
    Table& table = tables.emplace_back(read_rows(std::move(*header), lines, next, form));
    for (size_t i = at; i > 0 && table.title.empty(); --i) {
      if (!is_filler(lines[i - 1])) table.title = lines[i - 1];
    }
    const auto start = static_cast<size_t>(lines[at].data() - text.data());
    table.preamble = text.substr(last_header, start - last_header);
    table.rest = text.substr(start + lines[at].size());
    last_header = start;
  }
  return tables;
}

void note_broken_rows(Profile& profile, const Table& table) {
  if (table.broken_rows == 0) return;
  profile.losses.push_back({fmt::format("{} of the table's rows", table.broken_rows),
                            "cut off, or with cells missing", /*is_of_samples=*/true});
}

void note_missing_rows(Profile& profile, const Table& table, std::string_view column) {
  note_broken_rows(profile, table);
  const double held = percent_held(table, column);
  if (held >= 100) return;
  if (held < 90) {
    throw InputError(fmt::format(
        "its table is cut off: the rows hold only {:.0f}% of the time. Save all of the output.",
        held));
  }
  profile.losses.push_back({fmt::format("the rows that hold {:.1f}% of the time", 100 - held),
                            "the table is cut off", /*is_of_samples=*/true});
  Iteration& call = profile.launches.front().iterations.front();
  const int64_t rows_ns = call.ops.empty() ? 0 : end_of(call.ops.back().span);
  if (call.span.duration_ns == rows_ns) call.span.duration_ns = std::llround(rows_ns * 100 / held);
}

void note_other_tables(Profile& profile, size_t count) {
  if (count == 0) return;
  profile.losses.push_back({fmt::format("{} of the file's {} profiles", count, count + 1),
                            "only the last is read, so save each in a file of its own"});
}

}  // namespace perfdiff::importers::table
