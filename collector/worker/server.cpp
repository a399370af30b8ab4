#include "collector/worker/server.h"

#include <fmt/format.h>

#include "collector/config/runtime_keys.h"
#include "collector/probes/host.h"
#include "compiler_core/model/error.h"

namespace perfdiff::worker {
namespace {

using protocol::Error;

int64_t iterations_of(const protocol::Request& request) {
  if (request.iterations < 1) throw protocol::Malformed("`iterations` must be 1 or more");
  return request.iterations;
}

// The keys are checked again, since they can come from a later release that can do more.
Config config_in(const protocol::Request& request, std::vector<std::string>& warnings) {
  Config config;
  for (const auto& [key, value] : request.config) {
    if (is_known_key(key)) {
      config.keys[key] = resolve_value(key, value, {});
    } else {
      warnings.push_back(fmt::format("perfdiff-worker {} does not know `{}`, and ignored it.",
                                     PERFDIFF_VERSION, key));
    }
  }
  if (runtime_in(config.keys) != "bundled") {
    throw InputError(
        fmt::format("perfdiff-worker runs only the bundled compiler. Remove `worker`, or "
                    "`runtime = {}`.",
                    runtime_in(config.keys)));
  }
  config.keys.merge(default_keys(config.keys));
  if (!config.keys.contains("model")) throw protocol::Malformed("`config` has no `model`");
  return config;
}

}  // namespace

protocol::Reply Server::answer(std::string_view request_line) {
  protocol::Reply reply;
  try {
    const protocol::Request request = protocol::decode_request(request_line);
    reply.name = request.name;
    dispatch(request, reply);
  } catch (const InputError& error) {
    reply.error = {std::string(Error::input), error.what()};
  } catch (const std::bad_alloc&) {
    reply.error = {std::string(Error::failure),
                   "out of memory. Lower `batch` or the input's size, or free some memory"};
  } catch (const std::exception& error) {
    reply.error = {std::string(Error::failure), error.what()};
  }
  // The other side is timed next, on the same cores.
  if (session_) session_->rest();
  return reply;
}

void Server::dispatch(const protocol::Request& request, protocol::Reply& reply) {
  const std::string& name = request.name;
  if (name == "hello") {
    reply.greeting = {protocol::version, PERFDIFF_VERSION, allowed_cores(),
                      available_memory_bytes()};
  } else if (name == "load") {
    reply.profile = load(request);
  } else if (name == "describe") {
    reply.profile = session().description();
  } else if (name == "first_call") {
    reply.profile = session().first_call();
  } else if (name == "turn") {
    reply.profile = session().turn(request.warmups, iterations_of(request));
  } else if (name == "counters") {
    reply.profile = session().counters(request.warmups, iterations_of(request));
  } else if (name == "roofline") {
    reply.profile = session().roofline();
  } else if (name == "exec") {
    reply.profile = session().exec(iterations_of(request));
  } else if (name == "write_outputs") {
    reply.profile = session().write_outputs(request.folder, request.drafts);
  } else if (name == "tune_start" || name == "tune_step") {
    tune(request, reply);
  } else {
    reply.error = {std::string(Error::unsupported),
                   fmt::format("perfdiff-worker {} has no request `{}`", PERFDIFF_VERSION, name)};
  }
}

Profile Server::load(const protocol::Request& request) {
  std::vector<std::string> warnings;
  Profile profile = session_.emplace(config_in(request, warnings), request.cores, epoch_).loading();
  profile.warnings.insert(profile.warnings.end(), warnings.begin(), warnings.end());
  return profile;
}

void Server::tune(const protocol::Request& request, protocol::Reply& reply) {
  if (request.name == "tune_start") {
    std::vector<std::string>& warnings = reply.profile.warnings;
    tuner_ = tuner_for(config_in(request, warnings));
    warnings.insert(warnings.end(), tuner_->warnings().begin(), tuner_->warnings().end());
  } else if (tuner_) {
    tuner_->step();
  } else {
    throw protocol::Malformed("no tuning was started");
  }
  reply.workloads = workloads_of(*tuner_);
}

Session& Server::session() {
  if (!session_) throw protocol::Malformed("no model is loaded");
  return *session_;
}

}  // namespace perfdiff::worker
