#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "compiler_core/model/error.h"

namespace perfdiff::model::importer {

// What is wrong with a model, kept apart from what to do about it so that callers can add to
// either.
struct ModelFault : InputError {
  ModelFault(std::string cause, std::string fix);

  std::string cause;
  std::string fix;
};

constexpr std::string_view export_again = "export the model again";
constexpr std::string_view use_onnxruntime = "try `runtime = onnxruntime`";
constexpr std::string_view use_smaller_sizes = "lower `batch`, or the model's other sizes";
constexpr std::string_view measure_a_part = "export a part of the model, and measure that";

[[noreturn]] void fail(std::string cause, std::string_view fix);

// The model has more than `limit` of `what`.
[[noreturn]] void too_many(int64_t limit, std::string_view what);

// The model breaks ONNX's rules.
template <typename... Arguments>
[[noreturn]] void malformed(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  fail(fmt::format(cause, std::forward<Arguments>(arguments)...), export_again);
}

// The model may be valid, but `what` is beyond this compiler.
template <typename... Arguments>
[[noreturn]] void unsupported(fmt::format_string<Arguments...> what, Arguments&&... arguments) {
  fail("the bundled compiler does not support " +
           fmt::format(what, std::forward<Arguments>(arguments)...),
       use_onnxruntime);
}

// Text from a model file, with control characters and invalid UTF-8 escaped.
std::string printable(std::string_view text);

// Runs `work`, and has any fault in it say where it is.
template <typename Work>
auto within(std::string_view place, Work work) {
  try {
    return work();
  } catch (const ModelFault& fault) {
    fail(fmt::format("{}: {}", place, fault.cause), fault.fix);
  }
}

// As within(), around all the work on one model.
template <typename Work>
auto within_model(std::string_view location, Work work) {
  return within(location, [&] {
    try {
      return work();
    } catch (const std::bad_alloc&) {
      fail("it does not fit in memory", "use smaller sizes, or a host with more memory");
    }
  });
}

}  // namespace perfdiff::model::importer
