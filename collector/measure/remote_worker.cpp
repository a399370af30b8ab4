#include "collector/measure/remote_worker.h"

#include <fmt/format.h>

#include <system_error>

#include "collector/adapters/sources.h"
#include "collector/measure/command_line.h"
#include "collector/measure/measure.h"
#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

// A program that is no worker may never answer. Only a launcher has cause to take longer.
constexpr Seconds longest_start{30};

std::unique_ptr<Process> start(const Config& config) {
  const std::vector<std::string> command = worker_command(config);
  try {
    return std::make_unique<Process>(command);
  } catch (const std::system_error& error) {
    const std::string problem = fmt::format("{}: cannot start {}: {}.", config.label,
                                            command.front(), error.code().message());
    for (const char* key : {"launcher", "worker", "python"}) {
      if (!config.keys.contains(key)) continue;
      throw InputError(fmt::format("{} Set `{}` to a program that can run here.", problem, key));
    }
    throw WorkerError(problem + " Install perfdiff-worker beside perfdiff, or set `worker`.");
  }
}

std::string what_to_check(const Config& config) {
  const bool is_launched = config.keys.contains("launcher");
  return fmt::format(
      "Check that {}{} is {} that can start{}",
      is_launched ? "the launcher runs a command with no password, and that " : "",
      worker_program(config),
      uses_adapter(config) ? "a Python of release 3.8 or later" : "a perfdiff-worker",
      is_launched ? " there" : "");
}

}  // namespace

RemoteWorker::RemoteWorker(const Config& config)
    : label_(config.label),
      program_(worker_program(config)),
      what_to_check_(what_to_check(config)),
      timeout_(std::stod(config.keys.at("timeout"))),
      process_(start(config)) {
  protocol::Request hello{.name = "hello", .protocol = protocol::version};
  if (uses_adapter(config)) hello.sources = adapter_sources();
  send(hello);
  take_greeting(config.keys.contains("launcher") ? timeout_ : std::min(timeout_, longest_start));
}

// An idle worker is asked to leave, so that its launcher can clean up after it.
RemoteWorker::~RemoteWorker() {
  if (!is_busy_) process_->finish();
}

void RemoteWorker::take_greeting(Seconds timeout) {
  const protocol::Reply reply = next_reply(timeout);
  accept(reply);
  if (!reply.greeting) reject_reply("it has no greeting");
  greeting_ = *reply.greeting;
  if (greeting_.protocol != protocol::version) {
    throw InputError(fmt::format(
        "{}: {} (release {}) speaks protocol {}, and this perfdiff ({}) speaks {}. Use the newer "
        "of the two releases' perfdiff, or change `worker`.",
        label_, program_, greeting_.release, greeting_.protocol, PERFDIFF_VERSION,
        protocol::version));
  }
}

void RemoteWorker::send(const protocol::Request& request) {
  request_name_ = request.name;
  is_busy_ = true;
  process_->write(protocol::encode(request));
}

protocol::Reply RemoteWorker::next_reply(Seconds timeout) {
  Seconds patience = timeout;
  if (const std::optional<std::string> line = process_->read_line(patience, protocol::is_reply)) {
    try {
      protocol::Reply reply = protocol::decode_reply(*line);
      if (reply.name != request_name_) reject_reply(fmt::format("it is to `{}`", reply.name));
      is_busy_ = false;
      return reply;
    } catch (const protocol::Malformed& error) {
      reject_reply(error.what());
    }
  }
  if (process_->is_flooded()) {
    reject_reply(fmt::format("a line is longer than {} MB", Process::longest_line_bytes >> 20));
  }
  const bool timed_out = patience.count() <= 0;
  std::string what_happened =
      timed_out ? fmt::format("gave no reply to `{}` in {:g} s, and was stopped", request_name_,
                              timeout.count())
                : fmt::format("{} during `{}`", process_->finish().value_or("closed its output"),
                              request_name_);
  if (request_name_ == "hello") {
    what_happened += ". " + what_to_check_;
  } else if (timed_out) {
    what_happened += ". If it needs longer, raise `timeout`";
  }
  fail(what_happened);
}

Profile RemoteWorker::accept(protocol::Reply reply) const {
  if (reply.error && reply.error->kind == protocol::Error::input) {
    const std::string& message = reply.error->message;
    throw InputError(message.starts_with(label_ + ": ") ? message : label_ + ": " + message);
  }
  if (reply.error) fail(fmt::format("failed during `{}`: {}", request_name_, reply.error->message));
  if (reply.profile.launches.size() > 1) reject_reply("it holds several launches");
  reply.profile.launches.resize(1);
  return std::move(reply.profile);
}

Profile RemoteWorker::receive(int64_t timeouts_allowed) {
  return accept(next_reply(timeout_ * timeouts_allowed));
}

Profile RemoteWorker::ask(const protocol::Request& request) {
  send(request);
  return receive();
}

protocol::Reply RemoteWorker::exchange(const protocol::Request& request) {
  send(request);
  protocol::Reply reply = next_reply(timeout_);
  reply.profile = accept({.error = reply.error, .profile = std::move(reply.profile)});
  return reply;
}

Profile RemoteWorker::ask_if_supported(const protocol::Request& request) {
  send(request);
  protocol::Reply reply = next_reply(timeout_);
  if (reply.error && reply.error->kind == protocol::Error::unsupported) {
    reply.profile.losses.push_back({request.name, reply.error->message});
    reply.error.reset();
  }
  return accept(std::move(reply));
}

void RemoteWorker::reject_reply(std::string_view why) const {
  fail(fmt::format("broke the protocol in its reply to `{}`: {:.300}", request_name_, why));
}

void RemoteWorker::fail(std::string_view what_happened) const {
  const std::string log = process_->end_of_log();
  throw WorkerError(fmt::format("{}: the worker {}. {}", label_, what_happened,
                                log.empty() ? "Its log is empty." : "Its log ends:\n" + log));
}

}  // namespace perfdiff
