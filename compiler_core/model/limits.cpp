#include "compiler_core/model/limits.h"

#include <fmt/format.h>

#include "compiler_core/model/onnx/faults.h"

namespace perfdiff::model::limits {

std::string past(int64_t bytes, int64_t limit) {
  return fmt::format("{:.1f} GiB, past the limit of {} GiB", static_cast<double>(bytes) / gib,
                     limit / gib);
}

void check_workspace(int64_t bytes) {
  if (bytes <= workspace_bytes) return;
  importer::fail("the workspace for one call would reach " + past(bytes, workspace_bytes),
                 importer::use_smaller_sizes);
}

}  // namespace perfdiff::model::limits
