#include <nlohmann/json.hpp>

#include "collector/profile/json.h"
#include "collector/protocol/protocol.h"
#include "collector/store/parsing.h"
#include "rules/diagnosis.h"
#include "tests/fuzz/target.h"

namespace perfdiff {
namespace {

template <typename Decode>
void pass_on(std::string_view line, Decode decode) {
  try {
    protocol::encode(decode(line));
  } catch (const protocol::Malformed&) {
    return;
  }
}

void show_stored(std::string_view text) {
  Profile profile;
  try {
    profile = stored_profile(std::string(text));
  } catch (const MalformedProfile&) {
    return;
  }
  stored_profile(json_line(profile_to_json(profile)));
  diagnose(profile);
  diagnose(profile, profile);
}

}  // namespace
}  // namespace perfdiff

// The bytes as a reply, as a request, and as a profile in the store.
void fuzz_one(std::string_view bytes) {
  using namespace perfdiff;
  if (protocol::is_reply(bytes)) return pass_on(bytes, protocol::decode_reply);
  if (bytes.starts_with(R"({"request")")) return pass_on(bytes, protocol::decode_request);
  show_stored(bytes);
}
