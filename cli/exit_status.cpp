#include "cli/exit_status.h"

#include <fmt/format.h>

#include <csignal>
#include <filesystem>

#include "cli/console.h"
#include "collector/measure/measure.h"
#include "compiler_core/model/error.h"

namespace perfdiff::cli {

int exit_status_after(const std::function<int()>& program, std::optional<int> on_any_error) {
  // A closed pipe, or `ulimit -f`, then only fails the write. Children would inherit SIG_IGN.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, [](int) {});
  const auto failed = [&](int status, const std::string& message) {
    print_error(message);
    return on_any_error.value_or(status);
  };
  try {
    return program();
  } catch (const InputError& error) {
    return failed(exit_bad_input, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return failed(exit_bad_input, error.what());
  } catch (const WorkerError& error) {
    return failed(exit_failed, error.what());
  } catch (const std::bad_alloc&) {
    return failed(exit_failed, "perfdiff itself ran out of memory. Free some, or raise its limit.");
  } catch (const std::exception& error) {
    return failed(exit_failed, fmt::format("perfdiff itself failed: {}", error.what()));
  }
}

}  // namespace perfdiff::cli
