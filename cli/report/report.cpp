#include "cli/report/report.h"

#include <fmt/format.h>

#include <algorithm>

namespace perfdiff::report {
namespace {

using Notes = std::vector<std::string>;

bool has(const Notes& notes, const std::string& note) {
  return std::ranges::find(notes, note) != notes.end();
}

void add_once(Notes& notes, const std::string& note) {
  if (!has(notes, note)) notes.push_back(note);
}

Notes joined(const Notes& first, const Notes& second) {
  Notes notes;
  for (const std::string& note : first) add_once(notes, note);
  for (const std::string& note : second) add_once(notes, note);
  return notes;
}

Notes by_side(const Notes& a, const Notes& b) {
  Notes notes;
  for (const std::string& note : a) add_once(notes, has(b, note) ? note : "A: " + note);
  for (const std::string& note : b) add_once(notes, has(a, note) ? note : "B: " + note);
  return notes;
}

}  // namespace

std::vector<std::string> warnings_of(const ComparisonReport& report) {
  return joined(by_side(report.a.warnings, report.b.warnings),
                report.diagnosis.comparison.warnings);
}

std::vector<std::string> warnings_of(const ProfileReport& report) {
  return joined(report.profile.warnings, report.diagnosis.summary.warnings);
}

std::vector<std::string> losses_of(const ComparisonReport& report) {
  return by_side(losses_of(report.a), losses_of(report.b));
}

std::vector<std::string> losses_of(const Profile& profile) {
  Notes sentences;
  for (const Loss& first : profile.losses) {
    Notes lost;
    for (const Loss& loss : profile.losses) {
      if (loss.reason == first.reason) add_once(lost, loss.what);
    }
    add_once(sentences, fmt::format("{}: {}", fmt::join(lost, ", "), first.reason));
  }
  return sentences;
}

}  // namespace perfdiff::report
