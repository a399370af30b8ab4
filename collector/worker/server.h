#pragma once

#include <optional>
#include <string_view>

#include "collector/protocol/protocol.h"
#include "collector/worker/session.h"
#include "collector/worker/tuning.h"

namespace perfdiff::worker {

// Answers the protocol's requests with the bundled compiler.
class Server {
 public:
  // Whatever goes wrong comes back as the reply's error.
  protocol::Reply answer(std::string_view request_line);

 private:
  void dispatch(const protocol::Request& request, protocol::Reply& reply);
  Profile load(const protocol::Request& request);
  void tune(const protocol::Request& request, protocol::Reply& reply);
  Session& session();

  Session::Clock::time_point epoch_ = Session::Clock::now();
  std::optional<Session> session_;
  std::optional<compiler::Tuner> tuner_;
};

}  // namespace perfdiff::worker
