#include "collector/profile/json.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "collector/profile/events_json.h"
#include "collector/profile/json_checks.h"
#include "collector/profile/json_numbers.h"

namespace perfdiff {
namespace {

using Json = nlohmann::json;

// Each record's field names are written once, here, for both directions.
template <typename Record, typename Field>
void for_each_field(Record& record, Field field) {
  using Type = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Type, Operand>) {
    field("shape", record.shape);
    field("dtype", record.dtype);
    field("layout", record.layout);
    field("constant", record.constant);
    field("is_weights", record.is_weights);
    field("subnormal_share", record.subnormal_share);
    field("reported_shape", record.reported_shape);
    field("is_inferred", record.is_inferred);
  } else if constexpr (std::is_same_v<Type, SourceNode>) {
    field("name", record.name);
    field("op_type", record.op_type);
  } else if constexpr (std::is_same_v<Type, Op>) {
    field("name", record.name);
    field("kind", record.kind);
    field("scope", record.scope);
    field("sources", record.sources);
    field("inputs", record.inputs);
    field("outputs", record.outputs);
    field("attributes", record.attributes);
    field("flops", record.flops);
    field("bytes", record.bytes);
    field("device", record.device);
    field("type", record.type);
    field("provider", record.provider);
    field("borrowed", record.borrowed);
  } else if constexpr (std::is_same_v<Type, Rejection>) {
    field("implementation", record.implementation);
    field("reason", record.reason);
    field("cause", record.cause);
    field("attribute", record.attribute);
    field("remedy", record.remedy);
  } else if constexpr (std::is_same_v<Type, TuningLookup>) {
    field("outcome", record.outcome);
    field("field", record.field);
    field("wanted", record.wanted);
    field("found", record.found);
    field("note", record.note);
  } else if constexpr (std::is_same_v<Type, Choice>) {
    field("implementation", record.implementation);
    field("schedule", record.schedule);
    field("schedule_source", record.schedule_source);
    field("schedule_reason", record.schedule_reason);
    field("rejected", record.rejected);
    field("tuning", record.tuning);
    field("workspace_bytes", record.workspace_bytes);
    field("algorithm", record.algorithm);
    field("search_us", record.search_us);
    field("executed_flops", record.executed_flops);
  } else if constexpr (std::is_same_v<Type, Iteration>) {
    field("turn", record.turn);
    field("start_ns", record.span.start_ns);
    field("duration_ns", record.span.duration_ns);
  } else if constexpr (std::is_same_v<Type, Phase>) {
    field("name", record.name);
    field("start_ns", record.span.start_ns);
    field("duration_ns", record.span.duration_ns);
  } else if constexpr (std::is_same_v<Type, Launch>) {
    field("setup", record.setup);
    field("kernel_cache_warm", record.kernel_cache_warm);
    field("choices", record.choices);
    field("first_call", record.first_call);
    field("iterations", record.iterations);
    field("unprofiled", record.unprofiled);
    field("counters", record.counters);
    field("peak_memory_bytes", record.peak_memory_bytes);
  } else if constexpr (std::is_same_v<Type, Bandwidth>) {
    field("working_set_bytes", record.working_set_bytes);
    field("bytes_per_second", record.bytes_per_second);
  } else if constexpr (std::is_same_v<Type, Roofline>) {
    field("flops_per_second", record.flops_per_second);
    field("bandwidths", record.bandwidths);
  } else if constexpr (std::is_same_v<Type, Gpu>) {
    field("name", record.name);
    field("compute_capability", record.compute_capability);
    field("multiprocessors", record.multiprocessors);
    field("memory_bytes", record.memory_bytes);
    field("driver_version", record.driver_version);
  } else if constexpr (std::is_same_v<Type, KernelTotals>) {
    field("count", record.count);
    field("duration_ns", record.duration_ns);
  } else if constexpr (std::is_same_v<Type, Environment>) {
    field("runtime", record.runtime);
    field("runtime_version", record.runtime_version);
    field("cpu_model", record.cpu_model);
    field("cpu_flags", record.cpu_flags);
    field("instruction_set", record.instruction_set);
    field("vector_lanes", record.vector_lanes);
    field("usable_cores", record.usable_cores);
    field("pinned_cores", record.pinned_cores);
    field("threads", record.threads);
    field("gpu", record.gpu);
    field("roofline", record.roofline);
    field("config", record.config);
  } else if constexpr (std::is_same_v<Type, Loss>) {
    field("what", record.what);
    field("reason", record.reason);
    field("is_of_samples", record.is_of_samples);
  } else if constexpr (std::is_same_v<Type, OutputSample>) {
    field("name", record.name);
    field("shape", record.shape);
    field("values", record.values);
  } else {
    static_assert(std::is_same_v<Type, Profile>);
    field("label", record.label);
    field("environment", record.environment);
    field("batch", record.batch);
    field("ops", record.ops);
    field("launches", record.launches);
    field("kernels", record.kernels);
    field("outputs", record.outputs);
    field("losses", record.losses);
    field("warnings", record.warnings);
    field("format", record.format);
    field("timing", record.timing);
  }
}

template <typename Type, template <typename...> typename Template>
constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

// Op samples are nearly all of a profile, so they are one flat list of triples: the op, the time
// since the op before it ended (or since the call began), and its duration.
constexpr size_t numbers_per_sample = 3;

Json samples_to_json(const Iteration& iteration) {
  Json::array_t numbers;
  numbers.reserve(iteration.ops.size() * numbers_per_sample);
  int64_t end_ns = iteration.span.start_ns;
  for (const OpSample& sample : iteration.ops) {
    numbers.emplace_back(sample.op);
    numbers.emplace_back(sample.span.start_ns - end_ns);
    numbers.emplace_back(sample.span.duration_ns);
    end_ns = sample.span.start_ns + sample.span.duration_ns;
  }
  return numbers;
}

void read_samples(const Json& json, Iteration& iteration) {
  const std::vector<int64_t> numbers = integers_in(json);
  if (numbers.size() % numbers_per_sample != 0) {
    throw MalformedProfile("op samples do not come in threes");
  }
  iteration.ops.reserve(numbers.size() / numbers_per_sample);
  int64_t end_ns = iteration.span.start_ns;
  for (size_t i = 0; i < numbers.size(); i += numbers_per_sample) {
    const Span span{time_after(end_ns, numbers[i + 1]), numbers[i + 2]};
    iteration.ops.push_back({narrowed<int>(numbers[i]), span});
    end_ns = time_after(span.start_ns, span.duration_ns);
  }
}

// JSON has no number for what is not finite, so those are "nan", "inf" and "-inf".
Json float_to_json(float value) {
  if (std::isfinite(value)) return value;
  if (std::isnan(value)) return "nan";
  return value > 0 ? "inf" : "-inf";
}

float float_from_json(const Json& json) {
  if (json == "nan") return NAN;
  if (json == "inf") return INFINITY;
  if (json == "-inf") return -INFINITY;
  return json.get<float>();
}

template <typename Type>
bool is_absent(const Type& value) {
  if constexpr (is_a<Type, std::optional>) {
    return !value.has_value();
  } else if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else if constexpr (std::is_same_v<Type, bool> || std::is_same_v<Type, Timing>) {
    return value == Type{};
  } else {
    return false;
  }
}

template <typename Type>
Json write(const Type& value) {
  if constexpr (std::is_same_v<Type, OpKind>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<Type, Timing>) {
    return value == Timing::totals ? "totals" : "averages";
  } else if constexpr (std::is_same_v<Type, float>) {
    return float_to_json(value);
  } else if constexpr (is_a<Type, std::optional>) {
    return write(*value);
  } else if constexpr (is_a<Type, std::vector>) {
    Json::array_t list;
    for (const auto& element : value) list.push_back(write(element));
    return list;
  } else if constexpr (std::is_aggregate_v<Type>) {
    Json object = Json::object();
    for_each_field(value, [&](const char* name, const auto& field) {
      if (!is_absent(field)) object[name] = write(field);
    });
    if constexpr (std::is_same_v<Type, Iteration>) object["ops"] = samples_to_json(value);
    if constexpr (std::is_same_v<Type, Launch>) write_events(value, object);
    return object;
  } else {
    return value;
  }
}

const Json* field_named(const Json& object, const char* name) {
  const auto& fields = object.get_ref<const Json::object_t&>();
  const auto found = fields.find(name);
  return found == fields.end() || found->second.is_null() ? nullptr : &found->second;
}

template <typename Type>
void read(const Json& json, Type& value) {
  if constexpr (std::is_same_v<Type, OpKind>) {
    value = op_kind_named(json.get<std::string>());
  } else if constexpr (std::is_same_v<Type, Timing>) {
    if (json == "totals") value = Timing::totals;
    if (json == "averages") value = Timing::averages;
  } else if constexpr (std::is_same_v<Type, float>) {
    value = float_from_json(json);
  } else if constexpr (std::is_same_v<Type, int> || std::is_same_v<Type, int64_t>) {
    value = integer_from<Type>(json);
  } else if constexpr (is_a<Type, std::optional>) {
    read(json, value.emplace());
  } else if constexpr (is_a<Type, std::vector>) {
    const auto& list = json.get_ref<const Json::array_t&>();
    value.reserve(list.size());
    for (const Json& element : list) read(element, value.emplace_back());
  } else if constexpr (std::is_aggregate_v<Type>) {
    for_each_field(value, [&](const char* name, auto& field) {
      if (const Json* found = field_named(json, name)) read(*found, field);
    });
    if constexpr (std::is_same_v<Type, Iteration>) {
      if (const Json* samples = field_named(json, "ops")) read_samples(*samples, value);
    }
    if constexpr (std::is_same_v<Type, Launch>) read_events(json, value);
  } else {
    json.get_to(value);
  }
}

}  // namespace

Json profile_to_json(const Profile& profile) { return write(profile); }

Profile profile_from_json(const Json& json) {
  try {
    Profile profile;
    read(json, profile);
    check_magnitudes(profile);
    return profile;
  } catch (const Json::exception& error) {
    throw MalformedProfile(error.what());
  }
}

std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace perfdiff
