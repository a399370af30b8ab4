#include "cli/report/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace perfdiff::report {
namespace {

struct Unit {
  double size;
  std::string_view name;
};

// `names` go up in thousands. The first is of size 1.
template <size_t Count>
Unit unit_for(double value, const std::array<std::string_view, Count>& names) {
  Unit unit{1, names.front()};
  for (size_t i = 1; i < Count && std::abs(value) >= 999.5 * unit.size; ++i) {
    unit = {unit.size * 1000, names[i]};
  }
  return unit;
}

Unit time_unit(double us) { return unit_for<3>(us, {"µs", "ms", "s"}); }

}  // namespace

std::string number_text(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size < 0.095) return fmt::format("{:.{}f}", value, size < 0.00095 ? 5 : 3);
  if (size < 9.995) return fmt::format("{:.2f}", value);
  return fmt::format("{:.{}f}", value, size < 99.95 ? 1 : 0);
}

std::string time_text(double us) {
  const Unit unit = time_unit(us);
  return fmt::format("{} {}", number_text(us / unit.size), unit.name);
}

std::string added_time_text(double us) { return (us > 0 ? "+" : "") + time_text(us); }

std::string time_range_text(double from_us, std::string_view joint, double to_us) {
  const Unit unit = time_unit(std::max(std::abs(from_us), std::abs(to_us)));
  return fmt::format("{} {} {} {}", number_text(from_us / unit.size), joint,
                     number_text(to_us / unit.size), unit.name);
}

std::string share_text(double share) {
  return fmt::format("{:.{}f}%", 100 * share, std::abs(share) < 0.0995 ? 1 : 0);
}

std::string count_text(double count) {
  const Unit unit = unit_for<5>(count, {"", "k", "M", "G", "T"});
  if (unit.size == 1) return fmt::format("{:.3g}", count);
  return fmt::format("{}{}", number_text(count / unit.size), unit.name);
}

std::string bytes_text(double bytes) {
  const Unit unit = unit_for<4>(bytes, {"B", "kB", "MB", "GB"});
  return fmt::format("{:.3g} {}", bytes / unit.size, unit.name);
}

std::string counted(int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

bool is_large_change(double ratio) { return ratio >= 2 || ratio <= 0.5; }

std::string factor_text(double ratio) {
  if (ratio < 1) return fmt::format("{:.2g}×", ratio);
  return fmt::format("{:.{}f}×", ratio, ratio < 9.95 ? 1 : 0);
}

std::string percent_text(double ratio) { return (ratio >= 1 ? "+" : "") + share_text(ratio - 1); }

std::string change_text(double ratio) {
  return is_large_change(ratio) ? factor_text(ratio) : percent_text(ratio);
}

}  // namespace perfdiff::report
