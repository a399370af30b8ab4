#include "collector/profile/events_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <span>
#include <tuple>
#include <utility>

#include "collector/profile/json_numbers.h"

namespace perfdiff {
namespace {

constexpr int64_t no_number = -1;

template <typename Value>
void write_if_known(nlohmann::json& object, const char* name, const std::optional<Value>& value) {
  if (value) object[name] = *value;
}

std::array<int64_t, 3> extents_from(const nlohmann::json& list) {
  const auto extent = [&](size_t axis) { return integer_from<int64_t>(list.at(axis)); };
  return {extent(0), extent(1), extent(2)};
}

// What the two kinds of event do differently. An entry is all of an event but its op and times.
template <typename Event>
struct EventForm;

template <>
struct EventForm<GpuEvent> {
  static constexpr auto events = &Iteration::gpu;
  static constexpr const char* field = "gpu";
  static constexpr const char* table = "gpu_entries";
  static constexpr auto kinds = std::to_array<std::string_view>({"kernel", "copy", "fill"});
  static constexpr size_t numbers = 6;

  static auto identity(const GpuEvent& event) {
    const KernelShape shape = event.shape.value_or(KernelShape{});
    return std::tuple(event.kind, std::string_view(event.name), event.device, event.stream,
                      event.bytes, event.shape.has_value(), shape.grid, shape.block,
                      shape.registers, shape.shared_bytes);
  }

  static nlohmann::json write_entry(const GpuEvent& event) {
    nlohmann::json entry = {{"device", event.device}, {"stream", event.stream}};
    write_if_known(entry, "bytes", event.bytes);
    if (!event.shape) return entry;
    entry["grid"] = event.shape->grid;
    entry["block"] = event.shape->block;
    write_if_known(entry, "registers", event.shape->registers);
    write_if_known(entry, "shared_bytes", event.shape->shared_bytes);
    return entry;
  }

  static GpuEvent read_entry(const nlohmann::json& entry) {
    GpuEvent event{.device = integer_field<int>(entry, "device").value_or(0),
                   .stream = integer_field<int64_t>(entry, "stream").value_or(0),
                   .bytes = integer_field<int64_t>(entry, "bytes")};
    if (!entry.contains("grid")) return event;
    event.shape = {.grid = extents_from(entry.at("grid")),
                   .block = extents_from(entry.at("block")),
                   .registers = integer_field<int64_t>(entry, "registers"),
                   .shared_bytes = integer_field<int64_t>(entry, "shared_bytes")};
    return event;
  }
};

template <>
struct EventForm<HostEvent> {
  static constexpr auto events = &Iteration::host;
  static constexpr const char* field = "host";
  static constexpr const char* table = "host_entries";
  static constexpr auto kinds =
      std::to_array<std::string_view>({"op", "scope", "call", "wait", "overhead"});
  static constexpr size_t numbers = 4;

  static auto identity(const HostEvent& event) {
    return std::tuple(event.kind, std::string_view(event.name), event.thread);
  }

  static nlohmann::json write_entry(const HostEvent& event) { return {{"thread", event.thread}}; }

  static HostEvent read_entry(const nlohmann::json& entry) {
    return {.thread = integer_field<int64_t>(entry, "thread").value_or(0)};
  }
};

// Calls `visit` with each call of a launch, and that call's JSON.
template <typename SomeLaunch, typename SomeJson, typename Visit>
void for_each_call(SomeLaunch& launch, SomeJson& json, const Visit& visit) {
  if (launch.first_call) visit(*launch.first_call, json.at("first_call"));
  for (size_t i = 0; i < launch.iterations.size(); ++i) {
    visit(launch.iterations[i], json.at("iterations").at(i));
  }
}

template <typename Event>
void append_numbers(const Event& event, int64_t entry, int64_t call_start_ns,
                    std::vector<int64_t>& numbers) {
  numbers.insert(numbers.end(), {entry, event.op.value_or(no_number),
                                 event.span.start_ns - call_start_ns, event.span.duration_ns});
  if constexpr (std::is_same_v<Event, GpuEvent>) {
    const Span launch = event.launch.value_or(Span{call_start_ns, no_number});
    numbers.insert(numbers.end(), {launch.start_ns - call_start_ns, launch.duration_ns});
  }
}

template <typename Event>
Event event_from(Event event, std::span<const int64_t> numbers, int64_t call_start_ns) {
  if (numbers[1] != no_number) event.op = narrowed<int>(numbers[1]);
  event.span = {time_after(call_start_ns, numbers[2]), numbers[3]};
  if constexpr (std::is_same_v<Event, GpuEvent>) {
    if (numbers[5] != no_number) event.launch = {time_after(call_start_ns, numbers[4]), numbers[5]};
  }
  return event;
}

template <typename Event, typename Form = EventForm<Event>>
void write_all(const Launch& launch, nlohmann::json& json) {
  std::map<decltype(Form::identity(Event{})), int64_t> indexes;
  nlohmann::json::array_t entries;
  for_each_call(launch, json, [&](const Iteration& call, nlohmann::json& call_json) {
    std::vector<int64_t> numbers;
    for (const Event& event : call.*Form::events) {
      const auto [index, is_new] = indexes.try_emplace(Form::identity(event), std::ssize(entries));
      if (is_new) {
        nlohmann::json& entry = entries.emplace_back(Form::write_entry(event));
        entry["kind"] = Form::kinds.at(static_cast<size_t>(event.kind));
        if (!event.name.empty()) entry["name"] = event.name;
      }
      append_numbers(event, index->second, call.span.start_ns, numbers);
    }
    if (!numbers.empty()) call_json[Form::field] = numbers;
  });
  if (!entries.empty()) json[Form::table] = std::move(entries);
}

// Absent for a kind that a later release added.
template <typename Event, typename Form = EventForm<Event>>
std::optional<Event> entry_from(const nlohmann::json& entry) {
  const auto* kind = std::ranges::find(Form::kinds, entry.at("kind").get<std::string>());
  if (kind == Form::kinds.end()) return std::nullopt;
  Event event = Form::read_entry(entry);
  event.kind = static_cast<decltype(event.kind)>(kind - Form::kinds.begin());
  event.name = entry.value("name", "");
  return event;
}

template <typename Event, typename Form = EventForm<Event>>
void read_all(const nlohmann::json& json, Launch& launch) {
  std::vector<std::optional<Event>> entries;
  if (json.contains(Form::table)) {
    std::ranges::transform(json.at(Form::table), std::back_inserter(entries), entry_from<Event>);
  }
  for_each_call(launch, json, [&](Iteration& call, const nlohmann::json& call_json) {
    if (!call_json.contains(Form::field)) return;
    const std::vector<int64_t> numbers = integers_in(call_json.at(Form::field));
    (call.*Form::events).reserve(numbers.size() / Form::numbers);
    for (std::span rest(numbers); !rest.empty(); rest = rest.subspan(Form::numbers)) {
      if (rest.size() < Form::numbers || rest[0] < 0 || rest[0] >= std::ssize(entries)) {
        throw MalformedProfile(
            fmt::format("a call's `{}` does not fit `{}`", Form::field, Form::table));
      }
      if (const std::optional<Event>& entry = entries[rest[0]]) {
        (call.*Form::events).push_back(event_from(*entry, rest, call.span.start_ns));
      }
    }
  });
}

}  // namespace

std::vector<int64_t> integers_in(const nlohmann::json& list) {
  if (!list.is_binary()) return integers_from<int64_t>(list);
  const std::vector<uint8_t>& bytes = list.get_binary();
  std::vector<int64_t> integers(bytes.size() / sizeof(int64_t));
  if (!bytes.empty()) std::memcpy(integers.data(), bytes.data(), bytes.size());
  return integers;
}

void write_events(const Launch& launch, nlohmann::json& json) {
  write_all<GpuEvent>(launch, json);
  write_all<HostEvent>(launch, json);
}

void read_events(const nlohmann::json& json, Launch& launch) {
  read_all<GpuEvent>(json, launch);
  read_all<HostEvent>(json, launch);
}

}  // namespace perfdiff
