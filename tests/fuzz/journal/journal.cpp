#include <nlohmann/json.hpp>

#include "collector/profile/json.h"
#include "collector/record/journal_reader.h"
#include "compiler_core/model/error.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch_folder.h"

// Unless it is past a limit, whatever a journal holds becomes a profile that the store could read
// back.
void fuzz_one(std::string_view bytes) {
  using namespace perfdiff;
  static const testing::ScratchFolder folder;
  folder.write("segment", std::string(bytes));
  Profile profile;
  try {
    profile = trace::profile_of(record::read_journal(folder.path(), 1000).trace);
  } catch (const InputError&) {
    return;
  }
  for (const Launch& launch : profile_from_json(profile_to_json(profile)).launches) {
    check_op_references(launch, profile.ops.size());
  }
}
