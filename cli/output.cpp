#include "cli/output.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "cli/console.h"
#include "cli/flags.h"
#include "collector/record/temporary_folder.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/whole_file.h"

namespace perfdiff::cli {
namespace {

namespace fs = std::filesystem;

fs::path resolved(const std::string& path) {
  std::error_code error;
  const fs::path canonical = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? fs::path(path) : canonical;
}

}  // namespace

OutputFile::OutputFile(const std::string& path, const std::vector<std::string>& in_use)
    : name_(path), path_(path) {
  if (path.empty() || path == "-") fail("that is not a file's name");
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_directory(status) || path.ends_with('/')) fail("it is a folder. Name a file");
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail(std::strerror(errno));
  is_stream_ = fs::is_other(status);
  if (is_stream_) return;

  path_ = resolved(path);
  for (const std::string& other : in_use) {
    if (path_ == resolved(other)) fail("this command uses that file already. Name another");
  }
  if (!fs::is_directory(path_.parent_path(), ignored)) {
    fail(fmt::format("there is no folder {}. Create it first", path_.parent_path().string()));
  }
  if (access(path_.parent_path().c_str(), W_OK) != 0) fail(std::strerror(errno));
}

void OutputFile::write(const std::string& text) const {
  write_with([&](const fs::path& file) {
    std::ofstream stream(file, std::ios::binary);
    stream << text;
    stream.close();
    if (!stream && errno != EPIPE) fail(std::strerror(errno));
  });
}

void OutputFile::write_with(const std::function<void(const fs::path&)>& fill) const {
  if (is_stream_) return fill(path_);
  const TemporaryPath draft(draft_in(path_.parent_path()));
  try {
    fill(draft.path());
  } catch (const InputError& error) {
    throw InputError(
        boost::replace_all_copy(std::string(error.what()), draft.path().string(), name_));
  }
  std::error_code error;
  const fs::file_status earlier = fs::status(path_, error);
  if (fs::exists(earlier)) fs::permissions(draft.path(), earlier.permissions(), error);
  fs::rename(draft.path(), path_, error);
  if (error) fail(error.message());
}

void OutputFile::fail(const std::string& why) const {
  throw InputError(fmt::format("cannot write '{}': {}.", name_, why));
}

std::optional<OutputFile> claim_file(const Arguments& arguments, const std::string& flag,
                                     std::vector<std::string>& in_use) {
  const std::optional<std::string> path = arguments.last(flag);
  if (!path) return std::nullopt;
  OutputFile file(*path, in_use);
  in_use.push_back(*path);
  return file;
}

Output::Output(const Arguments& arguments, std::vector<std::string> in_use)
    : prints_json_(arguments.last("json") == "-") {
  if (!prints_json_) json_file_ = claim_file(arguments, "json", in_use);
  html_file_ = claim_file(arguments, "html", in_use);
}

void Output::deliver(const std::string& text, const std::string& json,
                     const std::function<std::string()>& html) const {
  const auto write_json = [&] {
    if (json_file_) json_file_->write(json);
  };
  const auto write_html = [&] {
    if (html_file_) html_file_->write(html());
  };
  // The files come first, since a pager can hold standard output up for as long as it likes.
  attempt_all({write_json, write_html, [&] { print(prints_json_ ? json : text); }});
}

void attempt_all(const std::vector<std::function<void()>>& steps) {
  std::vector<std::string> failures;
  for (const std::function<void()>& step : steps) {
    try {
      step();
    } catch (const InputError& error) {
      failures.emplace_back(error.what());
    }
  }
  if (!failures.empty()) throw InputError(fmt::to_string(fmt::join(failures, "\n")));
}

std::vector<std::string> files_in_use(const Arguments& arguments,
                                      const std::vector<Config>& configs) {
  std::vector<std::string> files = arguments.operands;
  files.push_back(store_file(arguments));
  for (const char* flag : {"with", "a-with", "b-with"}) {
    for (const std::string& file : arguments.all(flag)) files.push_back(file);
  }
  for (const Config& config : configs) {
    for (const auto& [key, value] : config.keys) {
      if (value.starts_with('/')) files.push_back(value);
    }
  }
  return files;
}

}  // namespace perfdiff::cli
