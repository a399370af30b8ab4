#include "collector/store/parsing.h"

#include <simdjson.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "collector/profile/json.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr int deepest_value = 64;

bool holds_calls(std::string_view key) { return key == "first_call" || key == "iterations"; }

bool is_list_of_a_call(std::string_view key) {
  return key == "ops" || key == "gpu" || key == "host";
}

nlohmann::json packed_integers(ondemand::array list) {
  std::vector<uint8_t> bytes(size_t{list.count_elements()} * sizeof(int64_t));
  uint8_t* next = bytes.data();
  for (const int64_t integer : list) {
    std::memcpy(next, &integer, sizeof integer);
    next += sizeof integer;
  }
  return nlohmann::json::binary(std::move(bytes));
}

nlohmann::json value_from(ondemand::value value, int depth, bool is_call);

nlohmann::json object_from(ondemand::object fields, int depth, bool is_call) {
  nlohmann::json::object_t object;
  for (ondemand::field field : fields) {
    const std::string_view key = field.unescaped_key();
    const bool packs =
        is_call && is_list_of_a_call(key) && field.value().type() == ondemand::json_type::array;
    object.emplace_hint(object.end(), key,
                        packs ? packed_integers(field.value().get_array())
                              : value_from(field.value(), depth + 1, holds_calls(key)));
  }
  return object;
}

nlohmann::json value_from(ondemand::value value, int depth, bool is_call) {
  if (depth > deepest_value) throw MalformedProfile("it is nested too deeply");
  switch (value.type().value()) {
    case ondemand::json_type::object: return object_from(value.get_object(), depth, is_call);
    case ondemand::json_type::array: {
      nlohmann::json::array_t list;
      for (auto item : value.get_array())
        list.push_back(value_from(item.value(), depth + 1, is_call));
      return list;
    }
    case ondemand::json_type::number: {
      int64_t integer = 0;
      if (value.get_int64().get(integer) == simdjson::SUCCESS) return integer;
      return value.get_double().value();
    }
    case ondemand::json_type::string: return value.get_string().value();
    case ondemand::json_type::boolean: return value.get_bool().value();
    case ondemand::json_type::null: break;
  }
  return nullptr;
}

}  // namespace

const size_t profile_json_padding = simdjson::SIMDJSON_PADDING;

nlohmann::json parse_profile_json(std::string text) {
  text.reserve(text.size() + profile_json_padding);
  try {
    ondemand::parser parser;
    ondemand::document document = parser.iterate(text.data(), text.size(), text.capacity());
    return object_from(document.get_object(), 0, false);
  } catch (const simdjson::simdjson_error& error) {
    throw MalformedProfile(error.what());
  }
}

Profile stored_profile(std::string text) {
  Profile profile = profile_from_json(parse_profile_json(std::move(text)));
  for (const Launch& launch : profile.launches) check_op_references(launch, profile.ops.size());
  try {
    check_ops(profile.ops);
  } catch (const InputError&) {
    throw MalformedProfile("its ops are past the limits");
  }
  return profile;
}

}  // namespace perfdiff
