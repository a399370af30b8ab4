#include "collector/import/table/json.h"

#include "collector/profile/limits.h"

namespace perfdiff::importers::table {

void refuse_if_past_a_limit(simdjson::error_code error, std::string_view json) {
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error == simdjson::CAPACITY) {
    throw InputError(
        "its JSON is larger than 4 GiB, which is the limit for this format. Record fewer "
        "iterations.");
  }
  check_json_depth(json);
}

Json parsed(simdjson::dom::parser& parser, const InputFile& file) {
  const Json root = parser.parse(file.content().data(), file.content().size(), false);
  if (root.error() == simdjson::SUCCESS) return root;
  refuse_if_past_a_limit(root.error(), file.content());
  throw InputError("its JSON is cut off or damaged. Copy or record it again.");
}

}  // namespace perfdiff::importers::table
