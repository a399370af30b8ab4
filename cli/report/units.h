#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Numbers as a reader wants them: about three digits, in a unit that suits.
namespace perfdiff::report {

std::string number_text(double value);   // "0.52", "16.7", "142"
std::string time_text(double us);        // "850 µs", "16.7 ms", "2.10 s"
std::string added_time_text(double us);  // "+120 ms"
std::string time_range_text(double from_us, std::string_view joint, double to_us);  // one unit
std::string share_text(double share);                                               // "96%", "2.5%"
std::string count_text(double count);  // "12", "3.40k", "25.6M"
std::string bytes_text(double bytes);  // "46.8 MB"
std::string counted(int64_t count, std::string_view one, std::string_view many = {});  // "3 ops"

// A factor reads better than a percentage from 2× on, in either direction.
bool is_large_change(double ratio);
std::string factor_text(double ratio);   // "8.5×", "0.12×"
std::string percent_text(double ratio);  // "+5.1%"
std::string change_text(double ratio);   // whichever of the two suits

}  // namespace perfdiff::report
