#include "collector/protocol/protocol.h"

#include <boost/algorithm/hex.hpp>
#include <nlohmann/json.hpp>

#include "collector/profile/json_checks.h"
#include "collector/profile/json_numbers.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff::protocol {
namespace {

using Json = nlohmann::json;

constexpr const char* reply_field = "perfdiff_reply";

// A path need not be UTF-8, and must arrive as it is. One that JSON cannot hold goes as bytes.
Json exact_text_to_json(const std::string& text) {
  if (Json::parse(json_line(text)) == text) return text;
  return std::vector<uint8_t>(text.begin(), text.end());
}

std::string exact_text_from_json(const Json& json) {
  if (!json.is_array()) return json.get<std::string>();
  const auto bytes = integers_from<uint8_t>(json);
  return {bytes.begin(), bytes.end()};
}

bool has(const Json& object, const char* field) {
  return object.contains(field) && !object[field].is_null();
}

std::vector<int> cores_in(const Json& object, const char* field) {
  return has(object, field) ? integers_from<int>(object[field]) : std::vector<int>();
}

template <typename Message>
Message decode(std::string_view line, Message (*from_json)(const Json&)) {
  try {
    check_json_depth(line);
    return from_json(Json::parse(line));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw Malformed("a trace's file is not in hexadecimal");
  } catch (const Json::exception& error) {
    throw Malformed(error.what());
  } catch (const InputError& past_a_limit) {
    throw Malformed(past_a_limit.what());
  } catch (const MalformedProfile& error) {
    throw Malformed(error.what());
  }
}

Json greeting_to_json(const Greeting& greeting) {
  Json json = {{"protocol", greeting.protocol},
               {"release", greeting.release},
               {"allowed_cores", greeting.allowed_cores}};
  if (greeting.available_memory_bytes) {
    json["available_memory_bytes"] = *greeting.available_memory_bytes;
  }
  return json;
}

Greeting greeting_from_json(const Json& json) {
  return {.protocol = integer_from<int>(json.at("protocol")),
          .release = json.at("release").get<std::string>(),
          .allowed_cores = cores_in(json, "allowed_cores"),
          .available_memory_bytes = integer_field<int64_t>(json, "available_memory_bytes"),
          .traces = json.value("traces", false)};
}

Trace trace_from_json(const Json& json) {
  Trace trace{.log = json.value("log", ""),
              .is_from_first_call = json.value("is_from_first_call", false)};
  for (const Json& file : json.at("files")) {
    trace.files.emplace_back(file.at("name"),
                             boost::algorithm::unhex(file.at("hex").get_ref<const std::string&>()));
  }
  trace.journal_epoch_ns = integer_field<int64_t>(json, "journal_epoch_ns");
  checked_time(trace.journal_epoch_ns.value_or(0));
  return trace;
}

Request request_from_json(const Json& json) {
  Request request{.name = json.at("request").get<std::string>(),
                  .protocol = integer_field<int>(json, "protocol").value_or(0),
                  .cores = cores_in(json, "cores"),
                  .warmups = integer_field<int64_t>(json, "warmups").value_or(0),
                  .iterations = integer_field<int64_t>(json, "iterations").value_or(0)};
  for (const auto& [key, value] : json.value("config", Json::object_t())) {
    request.config[key] = exact_text_from_json(value);
  }
  if (has(json, "folder")) request.folder = exact_text_from_json(json["folder"]);
  if (has(json, "drafts")) request.drafts = exact_text_from_json(json["drafts"]);
  return request;
}

Reply reply_from_json(const Json& json) {
  Reply reply{.name = json.at(reply_field).get<std::string>()};
  if (has(json, "error")) {
    reply.error = {json["error"].at("kind").get<std::string>(),
                   json["error"].at("message").get<std::string>()};
  }
  if (has(json, "greeting")) reply.greeting = greeting_from_json(json["greeting"]);
  if (has(json, "profile")) reply.profile = profile_from_json(json["profile"]);
  check_ops(reply.profile.ops);
  for (const Launch& launch : reply.profile.launches) check_measured_times(launch);
  if (has(json, "workloads")) json["workloads"].get_to(reply.workloads.emplace());
  if (has(json, "trace")) reply.trace = trace_from_json(json["trace"]);
  return reply;
}

}  // namespace

std::string encode(const Request& request) {
  Json json = {{"request", request.name}};
  if (request.protocol != 0) json["protocol"] = request.protocol;
  for (const auto& [key, value] : request.config) json["config"][key] = exact_text_to_json(value);
  if (!request.cores.empty()) json["cores"] = request.cores;
  if (request.iterations != 0) {
    json["warmups"] = request.warmups;
    json["iterations"] = request.iterations;
  }
  if (!request.folder.empty()) {
    json["folder"] = exact_text_to_json(request.folder);
    json["drafts"] = exact_text_to_json(request.drafts);
  }
  if (!request.sources.empty()) json["sources"] = request.sources;
  for (const auto& [name, value] : request.variables) {
    json["variables"][name] = exact_text_to_json(value);
  }
  if (request.will_trace) json["will_trace"] = true;
  if (!request.model_bytes.empty()) json["model_bytes"] = request.model_bytes.size();
  for (const Input& input : request.inputs) {
    json["inputs"].push_back({{"name", input.name},
                              {"dtype", input.dtype},
                              {"shape", input.shape},
                              {"bytes", input.bytes.size()}});
  }
  std::string text = json_line(json) + "\n" + request.model_bytes;
  for (const Input& input : request.inputs) text += input.bytes;
  return text;
}

std::string encode(const Reply& reply) {
  Json json = {{reply_field, reply.name}};
  if (reply.error) {
    json["error"] = {{"kind", reply.error->kind}, {"message", reply.error->message}};
  } else if (reply.greeting) {
    json["greeting"] = greeting_to_json(*reply.greeting);
  } else {
    json["profile"] = profile_to_json(reply.profile);
    if (reply.workloads) json["workloads"] = *reply.workloads;
  }
  // The first newline ends whatever a launcher printed without one.
  return "\n" + json_line(json) + "\n";
}

bool is_reply(std::string_view line) {
  return line.find('"' + std::string(reply_field) + '"') != std::string_view::npos;
}

Request decode_request(std::string_view line) { return decode(line, request_from_json); }

Reply decode_reply(std::string_view line) { return decode(line, reply_from_json); }

}  // namespace perfdiff::protocol
