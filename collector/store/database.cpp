#include "collector/store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <charconv>
#include <cstdlib>

#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

int lock_wait_ms() {
  constexpr const char* variable = "PERFDIFF_LOCK_WAIT";
  constexpr int most_seconds = 86'400;
  const char* given = std::getenv(variable);
  const std::string_view text = given == nullptr || *given == '\0' ? "60" : given;
  int seconds = -1;
  const char* end = std::from_chars(text.begin(), text.end(), seconds).ptr;
  if (end != text.end() || seconds < 0 || seconds > most_seconds) {
    throw InputError(fmt::format("{} cannot be '{}'. Give whole seconds, from 0 to {}.", variable,
                                 text, most_seconds));
  }
  return seconds * 1000;
}

std::string_view fix_for(int result) {
  switch (result) {
    case SQLITE_NOTADB:
      return "It is not a perfdiff store, and was left as it is. Name another file with --db.";
    case SQLITE_CORRUPT:
      return "It is damaged, and was left as it is. Move it away, or name another file with --db.";
    case SQLITE_BUSY:
      return "Another program holds it. Close that, raise PERFDIFF_LOCK_WAIT, or name another file "
             "with --db.";
    case SQLITE_FULL: return "Free some space, or name a file on another disk with --db.";
    default: return "Check that it and its folder can be written, or name another file with --db.";
  }
}

}  // namespace

Database::Database(const std::filesystem::path& file, Access access)
    : name_(file.string()), handle_(nullptr, sqlite3_close) {
  // Readers ask for write access too, and do without if it is denied: they need it to roll back
  // what a killed writer left. The path is absolute so that SQLite takes it for a file's, even if
  // it is ":memory:" or begins with "file:".
  const int flags = SQLITE_OPEN_READWRITE | (access == Access::create ? SQLITE_OPEN_CREATE : 0);
  sqlite3* handle = nullptr;
  const int result =
      sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  check(result);
  check(sqlite3_busy_timeout(handle, lock_wait_ms()));
}

void Database::execute(const std::string& statements) {
  check(sqlite3_exec(handle_.get(), statements.c_str(), nullptr, nullptr, nullptr));
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  throw InputError(
      fmt::format("{}: {}. {}", name_, sqlite3_errmsg(handle_.get()), fix_for(result)));
}

Statement::Handle Statement::prepare(const Database& database, std::string_view sql) {
  sqlite3_stmt* handle = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.data(),
                                    static_cast<int>(sql.size()), &handle, nullptr));
  return {handle, sqlite3_finalize};
}

bool Statement::next_row() {
  const int result = sqlite3_step(handle_.get());
  database_.check(result);
  return result == SQLITE_ROW;
}

int64_t Statement::only_integer() {
  int64_t value = 0;
  while (next_row()) read_row(value);
  return value;
}

void Statement::run_for_each(Statement& rows) {
  while (rows.next_row()) {
    for (int column = 0; column < sqlite3_column_count(rows.handle_.get()); ++column) {
      database_.check(sqlite3_bind_value(handle_.get(), column + 1,
                                         sqlite3_column_value(rows.handle_.get(), column)));
    }
    next_row();
    database_.check(sqlite3_reset(handle_.get()));
  }
}

void Statement::bind(int position, int64_t value) {
  database_.check(sqlite3_bind_int64(handle_.get(), position, value));
}

void Statement::bind(int position, double value) {
  database_.check(sqlite3_bind_double(handle_.get(), position, value));
}

void Statement::bind(int position, const std::string& value) {
  database_.check(sqlite3_bind_text64(handle_.get(), position, value.data(), value.size(),
                                      SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int position, std::span<const std::byte> value) {
  // An empty span's null pointer would be bound as NULL.
  database_.check(value.empty() ? sqlite3_bind_zeroblob(handle_.get(), position, 0)
                                : sqlite3_bind_blob64(handle_.get(), position, value.data(),
                                                      value.size(), SQLITE_TRANSIENT));
}

bool Statement::is_null(int position) const {
  return sqlite3_column_type(handle_.get(), position) == SQLITE_NULL;
}

void Statement::read(int position, bool& value) const {
  value = sqlite3_column_int(handle_.get(), position) != 0;
}

void Statement::read(int position, int64_t& value) const {
  value = sqlite3_column_int64(handle_.get(), position);
}

void Statement::read(int position, double& value) const {
  value = sqlite3_column_double(handle_.get(), position);
}

void Statement::read(int position, std::string& value) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), position));
  value.assign(bytes, bytes + sqlite3_column_bytes(handle_.get(), position));
}

ReadTransaction::ReadTransaction(const Database& database) : handle_(database.handle_.get()) {
  database.check(sqlite3_exec(handle_, "BEGIN", nullptr, nullptr, nullptr));
}

ReadTransaction::~ReadTransaction() {
  sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
}

WriteTransaction::WriteTransaction(Database& database) : database_(database) {
  database_.execute("BEGIN IMMEDIATE");
}

WriteTransaction::~WriteTransaction() {
  sqlite3* handle = database_.handle_.get();
  if (sqlite3_get_autocommit(handle) == 0) {
    sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

void WriteTransaction::commit() { database_.execute("COMMIT"); }

}  // namespace perfdiff
