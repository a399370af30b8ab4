// Tables and logs: TVM's, OpenVINO's, TFLite's, trtexec's and those of `nsys stats`.

#include "tests/fuzz/profiles.h"
#include "tests/fuzz/target.h"

void fuzz_one(std::string_view bytes) { perfdiff::testing::import_and_diagnose(bytes); }
