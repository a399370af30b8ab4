#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "collector/profile/profile.h"
#include "collector/protocol/tuning.h"

// What perfdiff and a worker say to each other, one JSON object a line. docs/worker-protocol.md
// tells which fields go with which request.
namespace perfdiff::protocol {

// Raised only for a change that an older peer could not safely ignore.
constexpr int version = 1;

// The elements of one of the model's inputs, in row-major order.
struct Input {
  std::string name;
  std::string dtype;  // "f32"
  std::vector<int64_t> shape;
  std::string bytes;
};

struct Request {
  std::string name;  // "hello", "load", "turn", ...
  int protocol = 0;
  std::map<std::string, std::string> config;
  std::vector<int> cores;
  int64_t warmups = 0;
  int64_t iterations = 0;
  std::string folder;
  std::string drafts = ".perfdiff-draft";  // within `folder`, for files that are not yet whole

  // The rest is for the adapters of other runtimes. The bytes follow the request's line.
  std::map<std::string, std::string> sources;    // the adapters' own modules, by name
  std::map<std::string, std::string> variables;  // for a `command`, so that its ranges are seen
  bool will_trace = false;
  std::string model_bytes;
  std::vector<Input> inputs;
};

struct Error {
  static constexpr std::string_view input = "input";              // the user's mistake
  static constexpr std::string_view unsupported = "unsupported";  // a request that it lacks
  static constexpr std::string_view failure = "failure";

  std::string kind;
  std::string message;
};

// What a worker says of itself and its host.
struct Greeting {
  int protocol = 0;
  std::string release;
  std::vector<int> allowed_cores;
  std::optional<int64_t> available_memory_bytes;
  bool traces = false;  // its calls have no op times: those come from `trace`
};

// What a runtime's own profiler wrote.
struct Trace {
  std::vector<std::pair<std::string, std::string>> files;  // names and contents
  std::string log;                                         // of the build, or of the program
  bool is_from_first_call = false;
  std::optional<int64_t> journal_epoch_ns;  // then the files are libperfdiff_inject.so's
};

struct Reply {
  std::string name;  // that of the request
  std::optional<Error> error;
  std::optional<Greeting> greeting;
  Profile profile;  // the part that this request adds, with one launch at most
  std::optional<std::vector<TunedWorkload>> workloads;
  std::optional<Trace> trace;
};

class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Each ends with its newline.
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// Tells a reply from whatever else a worker or its launcher prints.
bool is_reply(std::string_view line);

// Both throw Malformed.
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line);

}  // namespace perfdiff::protocol
