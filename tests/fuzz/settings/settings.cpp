// The bytes as a config, a policy, a suite, an override and a launcher's words.

#include <stdexcept>

#include "collector/config/config.h"
#include "collector/config/words.h"
#include "compiler_core/model/error.h"
#include "rules/gate/policy.h"
#include "rules/gate/suite.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch_folder.h"

namespace {

void read_or_refuse(const auto& read) {
  try {
    read();
  } catch (const perfdiff::InputError&) {
    return;
  }
}

}  // namespace

void fuzz_one(std::string_view bytes) {
  using namespace perfdiff;
  static const testing::ScratchFolder folder;
  const std::string text(bytes);
  const std::string file = folder.write("settings", text);
  read_or_refuse([&] { with_settings(load_config(file, {}), {{"threads", ""}}); });
  read_or_refuse([&] { load_config("zoo:resnet18", {text}); });
  read_or_refuse([&] { gate::read_suite(file); });
  read_or_refuse([&] {
    const gate::Policy policy =
        gate::policy_for(gate::read_policy(file), "resnet", std::chrono::year(2026) / 1 / 1);
    gate::allowed_threshold(policy);
    for (const gate::OpLimit& limit : policy.ops) gate::matches(limit.pattern, "/layer1/Conv[0]");
  });
  read_or_refuse([&] {
    const std::vector<std::string> words = split_words(text);
    if (split_words(join_words(words)) != words) throw std::logic_error("joining changed a word");
  });
  std::filesystem::remove(file);  // quicker than writing over it
}
