#include "collector/config/words.h"

#include <fmt/format.h>

#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

bool backslash_escapes(char next, char open_quote) {
  if (open_quote == '"') return std::string_view("\"\\$`").find(next) != std::string_view::npos;
  return open_quote == 0;
}

std::string quoted_if_needed(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t'\"\\") == std::string::npos) return word;
  return in_single_quotes(word);
}

}  // namespace

std::string in_single_quotes(const std::string& word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

std::vector<std::string> split_words(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char open_quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char letter = command[i];
    if (open_quote == 0 && (letter == ' ' || letter == '\t')) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (letter == '\\' && i + 1 < command.size() && backslash_escapes(command[i + 1], open_quote)) {
      words.back() += command[++i];
    } else if (open_quote == 0 && (letter == '"' || letter == '\'')) {
      open_quote = letter;
    } else if (open_quote != 0 && letter == open_quote) {
      open_quote = 0;
    } else {
      words.back() += letter;
    }
  }
  if (open_quote != 0) {
    throw InputError(fmt::format("its {0} is never closed. Add the closing {0}.", open_quote));
  }
  return words;
}

std::string join_words(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) {
    command += (command.empty() ? "" : " ") + quoted_if_needed(word);
  }
  return command;
}

}  // namespace perfdiff
