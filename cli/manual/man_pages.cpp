#include <fmt/format.h>

#include "cli/help.h"
#include "cli/manual/manual.h"

namespace perfdiff::cli {
namespace {

constexpr const char* closing_sections = R"(.SH EXIT STATUS
.TP
0
Done. For \fBgate\fR, passed.
.TP
1, 4
Only from \fBgate\fR: a regression, and a result that is not clear.
.TP
2
A bad flag, config, model or file, or a result that could not be written.
.TP
3
A build failed, crashed or timed out.
.SH ENVIRONMENT
.TP
.B PERFDIFF_CACHE
The folder of compiled kernels, or \fBoff\fR.
By default it is \fIperfdiff\fR in \fB$XDG_CACHE_HOME\fR, or in \fI\(ti/.cache\fR.
.SH FILES
.TP
.I perfdiff.db
The store of runs, in the current folder unless \fB\-\-db\fR names another.
.TP
.I PREFIX/share/doc/perfdiff
The whole manual. Start with \fIREADME.md\fR.
.TP
.I PREFIX/share/perfdiff/examples
Pairs of configs that reproduce slowdowns.
)";

// One line of text, in which `code` is bold. What is typed must survive being pasted into a shell.
std::string roff(std::string_view text) {
  std::string line = "\\&";
  bool is_code = false;
  for (const char letter : text) {
    if (letter == '`') {
      is_code = !is_code;
      line += is_code ? "\\fB" : "\\fR";
    } else if (letter == '-') {
      line += "\\-";
    } else if (letter == '\'') {
      line += "\\(aq";
    } else if (letter == '\\') {
      line += "\\e";
    } else {
      line += letter;
    }
  }
  return line + '\n';
}

std::string opening_sections(const std::string& name, const std::string& summary,
                             const std::string& usage) {
  return fmt::format(
      ".TH {0} 1 \"\" \"perfdiff {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}.SH SYNOPSIS\n{3}", name,
      PERFDIFF_VERSION, roff(summary), roff(usage));
}

std::string tagged_paragraph(const std::string& term, const std::string& meaning) {
  return fmt::format(".TP\n{}{}", roff(fmt::format("`{}`", term)), roff(meaning));
}

std::string examples_section(const std::vector<std::string>& examples) {
  std::string section = ".SH EXAMPLES\n.nf\n";
  for (const std::string& example : examples) section += roff(example);
  return section + ".fi\n";
}

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
  std::string page =
      opening_sections("perfdiff", "Tell why a model got slower", "perfdiff COMMAND [FLAGS]");
  page += ".SH DESCRIPTION\n";
  page += roff(
      "perfdiff times two builds of a model op by op, lines the ops up across fusions, names the "
      "cause of a slowdown, and proves it by undoing it and measuring again.");
  page += ".SH COMMANDS\n";
  for (const Command& command : commands) {
    page += tagged_paragraph(
        command.name, fmt::format("{}. See `perfdiff-{}`(1).", command.summary, command.name));
  }
  return page + examples_section({commands.front().examples.back()}) + closing_sections;
}

std::string man_page(const Command& command) {
  std::string page =
      opening_sections("perfdiff-" + command.name, command.summary, usage_of(command));
  page += fmt::format(".SH DESCRIPTION\n{}.SH OPTIONS\n", roff(command.description));
  for (const Flag& flag : flags_of(command)) page += tagged_paragraph(usage_of(flag), flag.help);
  return page + examples_section(command.examples) + ".SH SEE ALSO\n" + roff("`perfdiff`(1)");
}

}  // namespace perfdiff::cli
