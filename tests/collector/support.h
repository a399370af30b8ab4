#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <chrono>
#include <fstream>
#include <string>
#include <thread>

#include "compiler_core/model/error.h"

namespace perfdiff::testing {

// The message of the `Error` that `action` must throw.
template <typename Error = InputError, typename Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

template <typename... Parts>
auto has_all(const Parts&... parts) {
  return ::testing::AllOf(::testing::HasSubstr(parts)...);
}

// For what another process does in its own time. The deadline only ends a test that has failed.
template <typename Condition>
bool eventually(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// A zombie has ended: it only waits for whoever inherited it to notice.
inline bool has_ended(pid_t process) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
  return status.empty() || status.find(") Z ") != std::string::npos;
}

}  // namespace perfdiff::testing
