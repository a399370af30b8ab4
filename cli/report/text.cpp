#include "cli/report/text.h"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <cwctype>
#include <span>

namespace perfdiff::report {
namespace {

struct Glyph {
  std::string_view bytes;
  int width = 1;
};

using Glyphs = std::span<const Glyph>;

bool reorders_text(wchar_t character) {
  return (character >= 0x202A && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069) || character == 0x200E ||
         character == 0x200F || character == 0x061C;
}

std::vector<Glyph> glyphs_of(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t outer = uselocale(utf8);
  std::vector<Glyph> glyphs;
  while (!text.empty()) {
    wchar_t character = 0;
    std::mbstate_t state{};
    size_t length = std::mbrtowc(&character, text.data(), text.size(), &state);
    if (length == 0 || length > text.size()) {  // a null, or not UTF-8
      length = 1;
      character = 0;
    }
    if (std::iswspace(character) != 0) {
      glyphs.push_back({" "});
    } else if (std::iswprint(character) == 0 || reorders_text(character)) {
      glyphs.push_back({"\uFFFD"});
    } else {
      glyphs.push_back({text.substr(0, length), wcwidth(character)});
    }
    text.remove_prefix(length);
  }
  uselocale(outer);
  return glyphs;
}

std::string text_of(Glyphs glyphs) {
  std::string text;
  for (const Glyph& glyph : glyphs) text += glyph.bytes;
  return text;
}

// How many glyphs from `first` on fit in `width`.
template <typename Iterator>
size_t count_fitting(const Iterator& first, const Iterator& last, int width) {
  return std::find_if(first, last, [&](const Glyph& glyph) { return (width -= glyph.width) < 0; }) -
         first;
}

// Where the first line ends. `quoted` says whether it begins between backticks.
size_t line_length(Glyphs glyphs, int width, bool quoted) {
  const size_t fitting = std::max<size_t>(count_fitting(glyphs.begin(), glyphs.end(), width), 1);
  if (fitting == glyphs.size()) return fitting;
  size_t last_space = 0;
  size_t last_unquoted_space = 0;
  for (size_t i = 0; i <= fitting; ++i) {
    if (glyphs[i].bytes == "`") quoted = !quoted;
    if (glyphs[i].bytes != " ") continue;
    last_space = i;
    if (!quoted) last_unquoted_space = i;
  }
  if (last_unquoted_space > 0) return last_unquoted_space;
  return last_space > 0 ? last_space : fitting;
}

// A GPU kernel's name ends with the types of its parameters, which seldom tell two apart.
std::string_view less_signature(std::string_view name) {
  if (!name.ends_with(')') ||
      (!name.starts_with("void ") && name.find("::") == std::string_view::npos))
    return name;
  if (name.starts_with("void ")) name.remove_prefix(5);
  int depth = 0;
  for (size_t end = name.size() - 1; end > 0; --end) {
    if (name[end] == ')') ++depth;
    if (name[end] == '(' && --depth == 0) return name.substr(0, end);
  }
  return name;
}

}  // namespace

std::string printable(std::string_view text) { return text_of(glyphs_of(text)); }

int width_of(std::string_view text) {
  int width = 0;
  for (const Glyph& glyph : glyphs_of(text)) width += glyph.width;
  return width;
}

std::string shortened(std::string_view text, int width) {
  const std::vector<Glyph> all = glyphs_of(text);
  if (count_fitting(all.begin(), all.end(), width) == all.size()) return text_of(all);
  const int head_width = width / 2;
  const Glyphs glyphs = all;
  return text_of(glyphs.first(count_fitting(all.begin(), all.end(), head_width))) + "…" +
         text_of(glyphs.last(count_fitting(all.rbegin(), all.rend(), width - 1 - head_width)));
}

std::string compact_op_name(std::string_view name) {
  name = less_signature(name);
  std::string kept;
  for (size_t slash = name.find('/'); slash != std::string_view::npos; slash = name.find('/')) {
    const std::string scope(name.substr(0, slash));
    name.remove_prefix(slash + 1);
    if (!scope.empty() && !name.starts_with(scope + '.')) kept += scope + '/';
  }
  return printable(kept.append(name));
}

std::string shortened_op_name(std::string_view name, int width) {
  const std::string_view scopes = name.substr(0, name.rfind('/') + 1);
  if (width_of(name) > width && width_of(scopes) < width && std::ranges::count(scopes, '/') > 1) {
    return printable(scopes) + "…";
  }
  return shortened(name, width);
}

std::vector<std::string> wrapped(std::string_view text, int width) {
  const std::vector<Glyph> all = glyphs_of(text);
  std::vector<std::string> lines;
  bool quoted = false;
  for (Glyphs rest = all; !rest.empty();) {
    if (rest.front().bytes == " ") {
      rest = rest.subspan(1);
      continue;
    }
    const size_t length = line_length(rest, width, quoted);
    std::string& line = lines.emplace_back(text_of(rest.first(length)));
    line.erase(line.find_last_not_of(' ') + 1);
    quoted ^= std::ranges::count(line, '`') % 2 == 1;
    rest = rest.subspan(length);
  }
  return lines;
}

}  // namespace perfdiff::report
