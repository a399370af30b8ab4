#include "collector/import/chrome/events.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <unordered_map>
#include <utility>

#include "collector/import/chrome/pieces.h"
#include "collector/import/table/json.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff::importers::chrome {
namespace {

namespace ondemand = simdjson::ondemand;

// With its index, it fits in a core's cache.
constexpr size_t piece_bytes = 128 << 10;
constexpr size_t usual_event_bytes = 200;
constexpr double most_us = 1e15;  // later, and sums of nanoseconds would overflow
constexpr int deepest_argument = 4;

// PyTorch's of 2021 and of today, and our own. An absent one marks events that are of no use.
constexpr auto categories = std::to_array<std::pair<std::string_view, std::optional<Category>>>({
    {"cpu_op", Category::op},
    {"python_function", Category::module},
    {"cuda_runtime", Category::call},
    {"kernel", Category::kernel},
    {"cuda_driver", Category::call},
    {"gpu_memcpy", Category::copy},
    {"gpu_memset", Category::fill},
    {"overhead", Category::overhead},
    {"user_annotation", Category::annotation},
    {"Operator", Category::op},
    {"Runtime", Category::call},
    {"Kernel", Category::kernel},
    {"Memcpy", Category::copy},
    {"Memset", Category::fill},
    {"op", Category::op},
    {"iteration", Category::step},
    {"scope", Category::module},
    {"recording", std::nullopt},
    {"Trace", std::nullopt},
    {"cuda_sync", std::nullopt},
    {"gpu_user_annotation", std::nullopt},
    {"cuda_profiler_range", std::nullopt},
});

// Other tracers use some of these words in senses of their own.
bool is_in_our_sense(std::string_view category, std::string_view args) {
  const auto has = [&](std::string_view key) { return args.find(key) != std::string_view::npos; };
  if (category == "Trace") return has(R"("Op count")");
  const bool is_plain_word = category == "kernel" || category == "Kernel" || category == "Runtime";
  return !is_plain_word || has(R"("stream")") || has(R"("correlation")");
}

std::optional<Category> category_named(std::string_view name, std::string_view args) {
  for (const auto& [spelling, category] : categories) {
    if (name == spelling && is_in_our_sense(name, args)) return category;
  }
  return Category::other;
}

// A string's text with its escapes, or a number's digits.
std::string_view token_of(ondemand::value& value) {
  const std::string_view token = without_spaces_around(value.raw_json_token());
  return token.size() > 1 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

std::optional<double> microseconds_in(ondemand::value& value) {
  double us = 0;
  if (value.get_double().get(us) == simdjson::SUCCESS ||
      value.get_double_in_string().get(us) == simdjson::SUCCESS) {
    return us;
  }
  return std::nullopt;
}

// The parser's padding lets it read past a short key.
template <size_t Size>
bool is_key(const char* key, const char (&name)[Size]) {
  return std::memcmp(key, name, Size - 1) == 0 && key[Size - 1] == '"';
}

Value value_of(ondemand::value json, int depth = 0) {
  Value value;
  int64_t number = 0;
  const ondemand::json_type type = json.type();
  if (type == ondemand::json_type::string) {
    value.text = token_of(json);
  } else if (type == ondemand::json_type::array && depth < deepest_argument) {
    for (auto item : json.get_array()) value.items.push_back(value_of(item.value(), depth + 1));
  } else if (json.get_int64().get(number) == simdjson::SUCCESS) {
    value.number = number;
  } else if (double real = 0; json.get_double().get(real) == simdjson::SUCCESS) {
    value.number = table::whole_number(real);
  }
  return value;
}

std::vector<Value> values_in(ondemand::object object,
                             std::initializer_list<std::string_view> keys) {
  std::vector<Value> values(keys.size());
  for (ondemand::field field : object) {
    const char* key = field.key().raw();
    const auto* found = std::ranges::find_if(keys, [&](std::string_view name) {
      return key[name.size()] == '"' && strncasecmp(key, name.data(), name.size()) == 0;
    });
    if (found != keys.end()) values[found - keys.begin()] = value_of(field.value());
  }
  return values;
}

// An event's fields, as they stand in the file.
struct Fields {
  std::string_view phase, category, name, process, thread, args;
  std::optional<double> start_us, duration_us;
};

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(without_spaces_around(text)) {
    events_.all.reserve(text_.size() / usual_event_bytes);
  }

  Events read() && {
    for (size_t size = piece_bytes; start_ < text_.size();) {
      cut_piece(text_, start_, size, piece_);
      const bool is_read = read_piece();
      if (!is_read && piece_.next == text_.size()) {
        throw InputError(
            "its JSON is cut off or damaged. The program may have stopped before it had written "
            "all of the trace. Copy or record it again.");
      }
      size = is_read ? piece_bytes : 2 * (piece_.next - start_);
      if (is_read) start_ = piece_.next;
    }
    finish();
    return std::move(events_);
  }

 private:
  // Nothing is kept of a piece that does not parse.
  bool read_piece() {
    fields_.clear();
    unchecked_ = piece_.json.data();
    try {
      ondemand::document document = parser_.iterate(
          piece_.json.data(), piece_.json.size() - InputFile::padding, piece_.json.size());
      for (ondemand::field field : document.get_object()) {
        if (field.key() == "traceEvents") {
          for (ondemand::value event : field.value().get_array()) {
            check_depth_up_to(std::to_address(event.raw_json_token().begin()));
            read_fields(event.get_object());
          }
        } else if (field.key() == "deviceProperties") {
          for (ondemand::object device : field.value().get_array()) add_device(device);
        }
      }
    } catch (const simdjson::simdjson_error& error) {
      table::refuse_if_past_a_limit(error.error(), piece_.json);
      return false;
    }
    check_depth_up_to(piece_.json.data() + piece_.json.size());
    for (const Fields& fields : fields_) add(fields);
    return true;
  }

  // The parser skips what is not asked for, however deep. Few events are long enough to be too
  // deep.
  void check_depth_up_to(const char* end) {
    const std::string_view json(std::exchange(unchecked_, end), end);
    if (json.size() > 2 * deepest_nesting) check_json_depth(json);
  }

  std::string_view in_file(std::string_view part) const {
    return {text_.data() + start_ + (part.data() - piece_.json.data() - piece_.prefix),
            part.size()};
  }

  void read_fields(ondemand::object event) {
    Fields& fields = fields_.emplace_back();
    for (ondemand::field field : event) {
      const char* key = field.key().raw();
      ondemand::value& value = field.value();
      ondemand::object args;
      if (is_key(key, "ph")) {
        fields.phase = token_of(value);
      } else if (is_key(key, "cat")) {
        fields.category = token_of(value);
      } else if (is_key(key, "name")) {
        fields.name = in_file(token_of(value));
      } else if (is_key(key, "pid")) {
        fields.process = in_file(token_of(value));
      } else if (is_key(key, "tid")) {
        fields.thread = in_file(token_of(value));
      } else if (is_key(key, "ts")) {
        fields.start_us = microseconds_in(value);
      } else if (is_key(key, "dur")) {
        fields.duration_us = microseconds_in(value);
      } else if (is_key(key, "args") && value.get_object().get(args) == simdjson::SUCCESS) {
        const std::string_view json = args.raw_json();
        fields.args = in_file(json.substr(0, json.rfind('}') + 1));
      }
    }
  }

  void add_device(ondemand::object& device) {
    const std::vector<Value> facts = values_in(
        device, {"id", "name", "computemajor", "computeminor", "numsms", "totalglobalmem"});
    Gpu& gpu = events_.devices[facts[0].number.value_or(0)] = {
        .name = facts[1].text, .multiprocessors = facts[4].number, .memory_bytes = facts[5].number};
    if (facts[2].number && facts[3].number) {
      gpu.compute_capability = fmt::format("{}.{}", *facts[2].number, *facts[3].number);
    }
  }

  std::string unescaped(std::string_view text) {
    if (text.find('\\') == std::string_view::npos) return std::string(text);
    const simdjson::padded_string json(fmt::format(R"("{}")", text));
    auto document = parser_.iterate(json);
    std::string_view plain;
    return std::string(document.get_string().get(plain) == simdjson::SUCCESS ? plain : text);
  }

  int name_number(std::string_view name) {
    const auto [entry, is_new] = name_numbers_.try_emplace(name, events_.names.size());
    if (is_new) events_.names.push_back(unescaped(name));
    return entry->second;
  }

  int thread_number(const Fields& fields) {
    const std::pair key(fields.process, fields.thread);
    if (last_thread_ != nullptr && last_thread_->first == key) return last_thread_->second;
    const auto [entry, is_new] = thread_numbers_.try_emplace(key, thread_numbers_.size());
    if (is_new) events_.processes.push_back(name_number(fields.process));
    last_thread_ = &*entry;
    return entry->second;
  }

  std::optional<Event> event_of(const Fields& fields, int64_t start_ns) {
    constexpr std::string_view module_prefix = "nn.Module: ";
    std::optional<Category> category = category_named(fields.category, fields.args);
    std::string_view name = fields.name;
    if (!category) return std::nullopt;
    if (name.starts_with(module_prefix)) {
      name.remove_prefix(module_prefix.size());
      category = Category::module;
    } else if (fields.category == "python_function") {
      return std::nullopt;
    }
    if (name.starts_with("ProfilerStep#")) category = Category::step;
    return Event{{start_ns, std::llround(fields.duration_us.value_or(0) * 1e3)},
                 fields.args,
                 name_number(name),
                 thread_number(fields),
                 *category};
  }

  void add(const Fields& fields) {
    if (fields.phase == "b" || fields.phase == "S") ++asynchronous_;
    if (fields.phase != "X" && fields.phase != "B" && fields.phase != "E") return;
    // A double cannot hold the nanoseconds since 1970.
    if (!origin_us_) origin_us_ = fields.start_us;
    const double duration_us = fields.duration_us.value_or(fields.phase == "X" ? -1 : 0);
    if (!fields.start_us || std::abs(*fields.start_us - *origin_us_) > 2 * most_us ||
        duration_us < 0 || duration_us > most_us) {
      ++untimed_;
      return;
    }
    const int64_t ns = std::llround((*fields.start_us - *origin_us_) * 1e3);
    if (fields.phase == "X") {
      if (const std::optional<Event> event = event_of(fields, ns)) events_.all.push_back(*event);
    } else {
      edges_.push_back({thread_number(fields), ns, edges_.size(), fields.phase == "B",
                        fields.phase == "B" ? event_of(fields, ns) : std::nullopt});
    }
  }

  void join_edges() {
    std::ranges::sort(
        edges_, {}, [](const Edge& edge) { return std::tuple(edge.thread, edge.ns, edge.place); });
    std::map<int, std::vector<const Edge*>> open;
    for (const Edge& edge : edges_) {
      std::vector<const Edge*>& begun = open[edge.thread];
      if (edge.begins) {
        begun.push_back(&edge);
      } else if (begun.empty()) {
        ++untimed_;
      } else {
        if (const std::optional<Event>& event = begun.back()->event) {
          events_.all.emplace_back(*event).span.duration_ns = edge.ns - event->span.start_ns;
        }
        begun.pop_back();
      }
    }
    for (const auto& [thread, begun] : open) untimed_ += begun.size();
  }

  void finish() {
    join_edges();
    int64_t first_ns = INT64_MAX;
    SpanCheck spans;
    for (const Event& event : events_.all) {
      first_ns = std::min(first_ns, event.span.start_ns);
      spans.add(event.span.start_ns, event.span.duration_ns);
    }
    for (Event& event : events_.all) event.span.start_ns -= first_ns;
    if (untimed_ > 0) {
      events_.losses.push_back(
          {"some events", fmt::format("a start or an end is missing from {} of them", untimed_),
           /*is_of_samples=*/true});
    }
    if (asynchronous_ > 0) {
      events_.losses.push_back(
          {"asynchronous events",
           fmt::format("they belong to no thread; the trace has {}", asynchronous_)});
    }
  }

  // A B or an E event.
  struct Edge {
    int thread = 0;
    int64_t ns = 0;
    size_t place = 0;
    bool begins = false;
    std::optional<Event> event;
  };

  using ThreadNumbers = std::map<std::pair<std::string_view, std::string_view>, int>;

  std::string_view text_;
  size_t start_ = 0;  // of the piece
  Piece piece_;
  const char* unchecked_ = nullptr;  // in the piece
  ondemand::parser parser_;
  std::vector<Fields> fields_;  // of the piece
  Events events_;
  std::vector<Edge> edges_;
  std::unordered_map<std::string_view, int> name_numbers_;
  ThreadNumbers thread_numbers_;
  const ThreadNumbers::value_type* last_thread_ = nullptr;
  std::optional<double> origin_us_;
  size_t untimed_ = 0;
  size_t asynchronous_ = 0;
};

}  // namespace

bool is_trace(const InputFile& file) {
  constexpr size_t first_event_bytes = 1 << 16;
  const std::string_view text = without_spaces_around(file.content());
  if (text.starts_with('{')) return text.find(R"("traceEvents")") != std::string_view::npos;
  return text.starts_with('[') &&
         text.substr(0, first_event_bytes).find(R"("ph")") != std::string_view::npos;
}

Events read_events(const InputFile& file) { return Reader(file.content()).read(); }

std::vector<Value> arguments_of(const Event& event, std::initializer_list<std::string_view> keys) {
  if (event.args.empty()) return std::vector<Value>(keys.size());
  thread_local ondemand::parser parser;
  try {
    ondemand::document document = parser.iterate(event.args.data(), event.args.size(),
                                                 event.args.size() + InputFile::padding);
    return values_in(document.get_object(), keys);
  } catch (const simdjson::simdjson_error&) {
    throw InputError("the `args` of an event are not valid JSON. Record it again.");
  }
}

std::string_view text_after(const Event& event, std::string_view quoted_key) {
  const size_t key = event.args.find(quoted_key);
  if (key == std::string_view::npos) return {};
  const std::string_view rest = event.args.substr(event.args.find(':', key) + 1);
  return without_spaces_around(rest.substr(0, rest.find('"')));
}

}  // namespace perfdiff::importers::chrome
