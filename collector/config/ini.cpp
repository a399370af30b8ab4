#include "collector/config/ini.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>

#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

namespace options = boost::program_options;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view no_break_space = "\xC2\xA0";  // in lines pasted from web pages
constexpr size_t largest_config_bytes = 1 << 20;
constexpr size_t longest_key = 1000;  // with its section

bool is_quote(char letter) { return letter == '"' || letter == '\''; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

std::string read_text(const std::filesystem::path& file, const IniKind& kind) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw InputError(fmt::format("{}: {}. Give a {}{}.", file.string(), std::strerror(errno),
                                 kind.noun, kind.alternatives));
  }
  std::string text;
  for (char byte = 0; text.size() <= largest_config_bytes && stream.get(byte);) text += byte;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw InputError(fmt::format("{} is saved as UTF-16. Save it as UTF-8.", file.string()));
  }
  const auto is_control = [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; };
  if (std::ranges::any_of(text, is_control)) {
    throw InputError(
        fmt::format("{} is not a {}, which is a few lines of UTF-8 text such as `{}`.{}",
                    file.string(), kind.noun, kind.example, kind.if_binary));
  }
  if (text.size() > largest_config_bytes) {
    throw InputError(fmt::format(
        "{} is larger than {} MiB, which is the limit for a {}. Check that it is the right file.",
        file.string(), largest_config_bytes >> 20, kind.noun));
  }
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  boost::replace_all(text, no_break_space, " ");
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

// A comment or a quotation starts only where a word could, so "run#2/bob's.onnx" has neither.
std::string without_comment(const std::string& line) {
  for (size_t i = 0; i < line.size(); ++i) {
    const bool starts_word = i == 0 || is_blank(line[i - 1]);
    if (starts_word && (line[i] == '#' || line[i] == ';')) return line.substr(0, i);
    if (is_quote(line[i]) && (starts_word || line[i - 1] == '=')) {
      i = std::min(line.find(line[i], i + 1), line.size());
    }
  }
  return line;
}

std::string unquoted(const std::string& value, const std::string& origin) {
  if (value.empty() || !is_quote(value.front())) return value;
  const size_t closing = value.find(value.front(), 1);
  if (closing == std::string::npos) {
    throw InputError(
        fmt::format("{0}: the {1} is never closed. Add the closing {1}.", origin, value.front()));
  }
  return closing + 1 == value.size() ? value.substr(1, closing - 1) : value;
}

// Boost is given one line at a time, under its section's header, since it does not count lines.
// It would cut a line at any '#', so those that are not comments pass through it as NULs.
std::optional<Setting> parse_line(const std::string& header, const std::string& line,
                                  const std::string& origin) {
  const auto swapped = [](std::string text, char from, char to) {
    std::ranges::replace(text, from, to);
    return text;
  };
  std::istringstream stream(swapped(header + "\n" + line, '#', '\0'));
  try {
    const options::options_description none;
    const auto parsed = options::parse_config_file(stream, none, true).options;
    if (parsed.empty()) return std::nullopt;
    return Setting{.key = swapped(parsed.front().string_key, '\0', '#'),
                   .value = unquoted(swapped(parsed.front().value.at(0), '\0', '#'), origin),
                   .origin = origin};
  } catch (const options::error&) {
    throw InputError(fmt::format(
        "{}: `{:.60}` is not a setting. Write KEY = VALUE, or start the line with # for a comment.",
        origin, line));
  }
}

}  // namespace

std::vector<Setting> read_ini_file(const std::filesystem::path& file, const IniKind& kind) {
  std::vector<Setting> settings;
  std::istringstream text(read_text(file, kind));
  std::string section;
  std::string section_origin;
  const auto end_section = [&] {
    const bool has_keys = !settings.empty() && settings.back().section_origin == section_origin;
    if (section.empty() || has_keys || !kind.refuses_empty_sections) return;
    throw InputError(
        fmt::format("{}: [{}] has no settings. Add one, or remove it.", section_origin, section));
  };
  std::string whole_line;
  for (int number = 1; std::getline(text, whole_line); ++number) {
    const std::string origin = fmt::format("{}:{}", file.string(), number);
    const std::string uncommented = without_comment(whole_line);
    const std::string line = boost::trim_copy(uncommented);
    if (line.starts_with('[') && line.ends_with(']')) {
      end_section();
      section = boost::trim_copy(line.substr(1, line.size() - 2));
      section_origin = origin;
    } else if (auto setting =
                   parse_line(section.empty() ? "" : "[" + section + "]", line, origin)) {
      if (setting->key.size() > longest_key) {
        throw InputError(fmt::format(
            "{}: the key, with its section, is past the limit of {} bytes.", origin, longest_key));
      }
      setting->folder = std::filesystem::absolute(file).parent_path();
      setting->section = section;
      setting->section_origin = section_origin;
      setting->comment = boost::trim_copy(whole_line.substr(uncommented.size()));
      settings.push_back(*setting);
    }
  }
  end_section();
  return settings;
}

Setting parse_override(const std::string& assignment) {
  const std::string origin = fmt::format("override `{}`", assignment);
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("{}: it has no value. Write KEY=VALUE, as in threads=2.", origin));
  }
  return {.key = boost::trim_copy(assignment.substr(0, equals)),
          .value = unquoted(boost::trim_copy(assignment.substr(equals + 1)), origin),
          .origin = origin,
          .folder = std::filesystem::current_path()};
}

}  // namespace perfdiff
