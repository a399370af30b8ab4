#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/command.h"
#include "cli/report/terminal.h"

// The flags that several commands share, and the values of those that take a number.
// Every reader throws InputError on a bad value.
namespace perfdiff::cli {

Flag all_flag();
Flag budget_flag();
Flag db_flag();
Flag html_flag();
Flag no_verify_flag();
Flag set_flag();
std::vector<Flag> side_set_flags();  // --set, --set-a and --set-b

report::Detail detail_of(const Arguments& arguments);
std::string store_file(const Arguments& arguments);
std::optional<double> budget_seconds(const Arguments& arguments);
std::optional<double> threshold_of(const Arguments& arguments);  // 0.02 for "2%"
std::optional<double> drift_of(const Arguments& arguments);      // 1.5 for "1.5", "1.5x" or "50%"

// Of --sweep. A value may be quoted, and keeps its quotes here. Commas in brackets are its own.
std::vector<std::string> split_values(const std::string& list);

// Absent unless all of `text` is a whole number.
std::optional<int64_t> whole_number(const std::string& text);

}  // namespace perfdiff::cli
