#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace perfdiff::report {

constexpr int widest_page = 100;

// What the output can take.
struct Screen {
  int width = widest_page;
  bool colour = false;
};

enum class Tone { plain, strong, faint, bad, good, caution };

std::string painted(const std::string& text, Tone tone);  // between a terminal's colour codes

struct Cell {
  Cell() = default;
  Cell(const char* text) : text(text) {}
  Cell(std::string text, Tone tone = Tone::plain) : text(std::move(text)), tone(tone) {}

  std::string text;
  Tone tone = Tone::plain;
};

struct Column {
  enum class Kind {
    number,  // flush right; the others are flush left
    word,
    name,   // shortened when the table is too wide
    op,     // likewise, as an op's name
    aside,  // the first to be left out when shortening is not enough
  };

  std::string heading;
  Kind kind = Kind::number;
};

// A column with no text is left out. So are the last ones, if nothing else makes room.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;  // a row may stop early
};

// Text for a terminal. Whatever it is given, no line is wider than the screen, and the only control
// characters are its own line ends and colours.
class Page {
 public:
  explicit Page(const Screen& screen) : screen_(screen) {}

  void gap();  // one empty line, but never two, and none at either end
  void heading(std::string_view text);
  void headline(const std::vector<Cell>& parts, int indent = 0);  // side by side, while they fit
  void paragraph(const Cell& text, int indent = 0);
  void labelled(const Cell& label, const Cell& text,
                int indent = 0);  // the text hangs by the label
  void definitions(const std::vector<std::pair<std::string, std::string>>& terms, int indent);
  void table(Table table, int indent);

  const std::string& text() const { return text_; }

 private:
  std::string toned(const std::string& text, Tone tone) const;
  void add_line(int indent, const std::string& line);

  Screen screen_;
  std::string text_;
  bool wants_gap_ = false;
};

}  // namespace perfdiff::report
