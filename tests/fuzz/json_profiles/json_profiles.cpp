// JSON profiles and their companions, Nsight's SQLite export, and the files that perfdiff saves.

#include "cli/report/profile_file.h"
#include "tests/fuzz/profiles.h"
#include "tests/fuzz/target.h"

void fuzz_one(std::string_view bytes) {
  perfdiff::testing::import_and_diagnose(bytes, perfdiff::report::read_profile_text);
}
