#include "compiler_core/tune/log_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <tuple>

#include "compiler_core/model/error.h"
#include "compiler_core/select/schedule_text.h"

namespace perfdiff::compiler {
namespace {

using LogJson = nlohmann::ordered_json;
// Copying a value recurses as deep as it is nested, and an ordered object copies as it grows.
using ReadJson = nlohmann::json;

// Every record has the version, so a log needs no header, and any choice of its lines is a log.
constexpr int log_version = 1;
constexpr const char* version_field = "perfdiff_tuning";
constexpr std::string_view record_start = R"({"perfdiff_tuning")";
constexpr std::array<std::string_view, 3> outcome_names = {"ok", "slower", "wrong"};

LogJson record_of(const Workload& workload, const Trial& trial) {
  LogJson record = {{version_field, log_version},
                    {"op", workload.op},
                    {"batch", workload.batch},
                    {"shape", workload.shape},
                    {"type", workload.type},
                    {"layout", workload.layout},
                    {"epilogue", workload.epilogue},
                    {"target", workload.target},
                    {"cpu", trial.host.cpu},
                    {"threads", trial.host.threads},
                    {"implementation", trial.implementation},
                    {"outcome", outcome_names[static_cast<size_t>(trial.outcome)]},
                    {"schedule", schedule_text(trial.schedule)}};
  if (trial.outcome == Trial::Outcome::ok) record["us"] = trial.us;
  return record;
}

// Most trials are slower, so those that follow each other share a line.
std::string lines_of(const Workload& workload, const std::vector<Trial>& trials) {
  std::string lines;
  for (auto trial = trials.begin(); trial != trials.end();) {
    const Trial& first = *trial;
    LogJson record = record_of(workload, first);
    if (first.outcome == Trial::Outcome::slower) {
      record["schedule"] = LogJson::array();
      for (; trial != trials.end() && trial->outcome == first.outcome &&
             trial->implementation == first.implementation && trial->host == first.host;
           ++trial) {
        record["schedule"].push_back(schedule_text(trial->schedule));
      }
    } else {
      ++trial;
    }
    lines += record.dump() + "\n";
  }
  return lines;
}

std::string text_field(const ReadJson& record, const char* name) {
  const auto field = record.find(name);
  if (field == record.end() || !field->is_string()) {
    throw InputError(fmt::format("`{}` is missing, or is not text", name));
  }
  return *field;
}

template <typename Number>
Number positive_field(const ReadJson& record, const char* name) {
  const auto field = record.find(name);
  const bool is_valid = field != record.end() && field->is_number() && *field > 0 &&
                        *field < std::numeric_limits<Number>::max() &&
                        *field == field->get<Number>();
  if (!is_valid) throw InputError(fmt::format("`{}` is missing, or is out of range", name));
  return *field;
}

// Throws InputError with what is wrong, and then adds nothing.
void add_record(const ReadJson& record, TuningLog& log) {
  if (!record.is_object()) throw InputError("it is cut short, or is not JSON");
  positive_field<int>(record, version_field);
  const Workload workload{text_field(record, "op"),     positive_field<int64_t>(record, "batch"),
                          text_field(record, "shape"),  text_field(record, "type"),
                          text_field(record, "layout"), text_field(record, "epilogue"),
                          text_field(record, "target")};
  const auto* const outcome = std::ranges::find(outcome_names, text_field(record, "outcome"));
  if (outcome == outcome_names.end()) throw InputError("`outcome` is not ok, slower or wrong");
  Trial trial{.host = {text_field(record, "cpu"), positive_field<int>(record, "threads")},
              .implementation = text_field(record, "implementation"),
              .outcome = static_cast<Trial::Outcome>(outcome - outcome_names.begin())};
  if (trial.outcome == Trial::Outcome::ok) trial.us = positive_field<double>(record, "us");

  static const ReadJson missing = false;
  // Iterating over a lone string gives that string.
  std::vector<Schedule> schedules;
  for (const ReadJson& text : record.contains("schedule") ? record["schedule"] : missing) {
    if (!text.is_string()) throw InputError("`schedule` is missing, or is not text");
    schedules.push_back(parse_schedule(text));
  }
  for (const Schedule& schedule : schedules) {
    trial.schedule = schedule;
    log.add(workload, trial);
  }
}

// `cat` joins a file's last line to the next file's first, if it has no newline, and leaves
// byte-order marks in the middle.
std::vector<std::string> pieces_of(std::string line) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  for (size_t at = 0; (at = line.find(byte_order_mark, at)) != std::string::npos;) {
    line.erase(at, byte_order_mark.size());
  }
  std::vector<std::string> pieces;
  for (size_t start = line.find_first_not_of(" \t\r"); start != std::string::npos;) {
    const size_t end = line.find(record_start, start + 1);
    pieces.push_back(line.substr(start, end - start));
    start = end;
  }
  return pieces;
}

class LogReader {
 public:
  explicit LogReader(const std::filesystem::path& file) : file_(file.string()) {}

  void read_line(const std::string& line) {
    ++line_number_;
    for (const std::string& piece : pieces_of(line)) read_piece(piece);
  }

  TuningLog finish(std::vector<std::string>& warnings) && {
    // A page of notes that quotes a record is no log.
    if (foreign_ > recognized_ || (recognized_ == 0 && has_comments_)) {
      throw InputError(fmt::format(
          "{} is not a tuning log, which is UTF-8 text with one record a line. It was left as it "
          "is. Name a file that `perfdiff tune` wrote, or a new one for it to write",
          file_));
    }
    if (damaged_ > 0) {
      warnings.push_back(fmt::format(
          "Skipped {} damaged record{} in the tuning log {} ({}). The rest were used; delete a "
          "damaged line to silence this.",
          damaged_, damaged_ == 1 ? "" : "s", file_, first_damage_));
    }
    return std::move(log_);
  }

 private:
  void read_piece(const std::string& piece) {
    if (piece.starts_with('#')) {
      has_comments_ = true;
      return;
    }
    const ReadJson record = ReadJson::parse(piece, nullptr, /*allow_exceptions=*/false);
    const bool is_ours = record.contains(version_field) || piece.starts_with(record_start) ||
                         record_start.starts_with(piece);
    ++(is_ours ? recognized_ : foreign_);
    if (record.contains(version_field)) refuse_if_newer(record[version_field]);
    try {
      add_record(record, log_);
    } catch (const InputError& fault) {
      if (damaged_++ == 0) first_damage_ = fmt::format("line {}: {}", line_number_, fault.what());
    }
  }

  void refuse_if_newer(const ReadJson& version) const {
    if (!version.is_number() || version <= log_version) return;
    throw InputError(
        fmt::format("{}:{}: this tuning log has version {}, and perfdiff {} reads up to version "
                    "{}. It was left as it is. Use a later perfdiff, or tune into a new file",
                    file_, line_number_, version.dump(), PERFDIFF_VERSION, log_version));
  }

  std::string file_;
  TuningLog log_;
  int64_t line_number_ = 0;
  int64_t recognized_ = 0;
  int64_t foreign_ = 0;
  int64_t damaged_ = 0;
  bool has_comments_ = false;
  std::string first_damage_;
};

bool append_locked(int descriptor, std::string text) {
  flock(descriptor, LOCK_EX);
  char last = '\n';
  const off_t size = lseek(descriptor, 0, SEEK_END);
  if (size > 0 && pread(descriptor, &last, 1, size - 1) != 1) return false;
  if (last != '\n' && !text.empty()) text.insert(text.begin(), '\n');
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t written = write(descriptor, rest.data(), rest.size());
    if (written < 0) {
      // Half a line would be warned of in every later run.
      const int error = errno;
      std::ignore = ftruncate(descriptor, size);
      errno = error;
      return false;
    }
    rest.remove_prefix(written);
  }
  return true;
}

void append_text(const std::filesystem::path& file, const std::string& text) {
  const int descriptor = open(file.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  const bool is_written = descriptor >= 0 && append_locked(descriptor, text);
  const int error = errno;
  if (descriptor >= 0) close(descriptor);
  if (is_written) return;
  const char* fix = error == ENOENT ? "Create its folder first" : "Name another file";
  if (error == ENOSPC) fix = "Free some space and tune again, which goes on from here";
  throw InputError(fmt::format("cannot write the tuning log {}: {}. {}", file.string(),
                               std::strerror(error), fix));
}

}  // namespace

TuningLog read_tuning_log(const std::filesystem::path& file, std::vector<std::string>& warnings) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream && errno == ENOENT) {
    throw InputError(
        fmt::format("the tuning log {} does not exist. Run `perfdiff tune` on this config to "
                    "write it, or correct `tuning_log`",
                    file.string()));
  }
  LogReader reader(file);
  for (std::string line; std::getline(stream, line);) reader.read_line(line);
  if (!stream.eof()) {
    throw InputError(fmt::format("cannot read the tuning log {}: {}. Name a file that you can read",
                                 file.string(), std::strerror(errno)));
  }
  return std::move(reader).finish(warnings);
}

TuningLog open_tuning_log(const std::filesystem::path& file, std::vector<std::string>& warnings) {
  std::error_code ignored;
  TuningLog log;
  if (std::filesystem::exists(file, ignored)) log = read_tuning_log(file, warnings);
  append_text(file, "");
  return log;
}

void append_trials(const std::filesystem::path& file, const Workload& workload,
                   const std::vector<Trial>& trials) {
  append_text(file, lines_of(workload, trials));
}

}  // namespace perfdiff::compiler
