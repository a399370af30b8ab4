// Each line of the bytes as a word of a command line.

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "cli/flags.h"
#include "compiler_core/model/error.h"
#include "tests/fuzz/target.h"

void fuzz_one(std::string_view bytes) {
  using namespace perfdiff::cli;
  Command command{
      .name = "any", .least_operands = 1, .most_operands = 4, .flags = side_set_flags()};
  command.flags.insert(command.flags.end(), {all_flag(),
                                             budget_flag(),
                                             db_flag(),
                                             html_flag(),
                                             {"threshold", "PERCENT"},
                                             {"drift", "FACTOR"},
                                             {"sweep", "LIST"},
                                             {"out", "DIR", "", 'o'}});
  std::vector<std::string> words;
  boost::split(words, bytes, boost::is_any_of("\n"));
  try {
    const Arguments arguments = parse_arguments(command, words);
    for (const std::string& operand : arguments.operands) whole_number(operand);
    for (const std::string& list : arguments.all("sweep")) split_values(list);
    budget_seconds(arguments);
    threshold_of(arguments);
    drift_of(arguments);
    store_file(arguments);
  } catch (const perfdiff::InputError&) {
    return;
  }
}
