#include "compiler_core/model/onnx/faults.h"

#include <fmt/format.h>

namespace perfdiff::model::importer {

ModelFault::ModelFault(std::string cause, std::string fix)
    : InputError(cause + "; " + fix), cause(std::move(cause)), fix(std::move(fix)) {}

void fail(std::string cause, std::string_view fix) {
  throw ModelFault(std::move(cause), std::string(fix));
}

void too_many(int64_t limit, std::string_view what) {
  fail(fmt::format("it is past the limit of {} {}", limit, what), measure_a_part);
}

std::string printable(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace perfdiff::model::importer
