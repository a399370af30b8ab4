#include "collector/import/onnxruntime/events.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "collector/import/table/json.h"
#include "collector/import/vocabulary.h"
#include "collector/profile/limits.h"
#include "compiler_core/model/error.h"

namespace perfdiff::importers::ort {
namespace {

namespace dom = simdjson::dom;
using Value = table::Json;
using table::integer_of;
using table::text_of;

constexpr std::string_view node_suffix = "_kernel_time";

template <typename Container, typename Visit>
void for_each_in(const Value& value, const Visit& visit) {
  Container container;
  if (value.get(container) != simdjson::SUCCESS) return;
  for (const auto& item : container) visit(item);
}

std::optional<Span> span_of(dom::element event) {
  constexpr double longest_us = 4e15;  // so that an end fits in nanoseconds
  double start = 0;
  double duration = 0;
  if (event["ts"].get(start) != simdjson::SUCCESS ||
      event["dur"].get(duration) != simdjson::SUCCESS || duration < 0 ||
      std::max(std::abs(start), duration) > longest_us) {
    return std::nullopt;
  }
  return Span{std::llround(start) * 1000, std::llround(duration * 1e3)};
}

std::vector<Operand> operands_of(const Value& list) {
  std::vector<Operand> operands;
  for_each_in<dom::array>(list, [&](dom::element entry) {
    for_each_in<dom::object>(dom::element(entry), [&](const dom::key_value_pair& typed) {
      Operand& operand =
          operands.emplace_back(Operand{.dtype = std::string(dtype_named(typed.key))});
      for_each_in<dom::array>(dom::element(typed.value), [&](dom::element size) {
        operand.shape.push_back(std::max<int64_t>(integer_of(dom::element(size)).value_or(0), 0));
      });
      check_shape(operand.shape);
    });
  });
  return operands;
}

GpuEvent gpu_event_of(std::string_view name, Span span, const Value& args) {
  GpuEvent event{
      .name = std::string(name), .span = span, .stream = integer_of(args["stream"]).value_or(0)};
  if (name.starts_with("Memcpy")) {
    event.kind = GpuEventKind::copy;
    event.name = fmt::format("{} to {}", name.starts_with("MemcpyHost") ? "host" : "device",
                             name.ends_with("ToHost") ? "host" : "device");
  } else if (integer_of(args["grid_x"]) > 0) {
    const auto size = [&](const char* key) { return integer_of(args[key]).value_or(1); };
    event.shape = {.grid = {size("grid_x"), size("grid_y"), size("grid_z")},
                   .block = {size("block_x"), size("block_y"), size("block_z")}};
  }
  return event;
}

class EventReader {
 public:
  void add(dom::element event) {
    const std::string_view category = text_of(event["cat"]);
    const std::string_view name = text_of(event["name"]);
    const std::optional<Span> span = span_of(event);
    const int64_t thread = integer_of(event["tid"]).value_or(0);
    if (!span) {
      ++events_.unreadable;
      return;
    }
    spans_.add(span->start_ns, span->duration_ns);
    if (category == "Session") {
      add_session_event(name, *span, thread);
    } else if (category == "Kernel") {
      add_gpu_event(name, *span, event["args"]);
    } else if (category == "Node" && name.ends_with(node_suffix)) {
      add_call(name.substr(0, name.size() - node_suffix.size()), *span, thread, event["args"]);
    }
  }

  Events finish() && {
    for (size_t i = 0; i < events_.nodes.size(); ++i) {
      Node& node = events_.nodes[i];
      node.provider = text_of(last_args_[i]["provider"]);
      node.inputs = operands_of(last_args_[i]["input_type_shape"]);
      node.outputs = operands_of(last_args_[i]["output_type_shape"]);
      node.constant_bytes = integer_of(last_args_[i]["parameter_size"]);
    }
    if (cores_.size() < most_busy_threads_) events_.shared_cores = cores_.size();
    return std::move(events_);
  }

 private:
  void add_session_event(std::string_view name, Span span, int64_t thread) {
    if (name.starts_with("model_loading")) events_.setup.push_back({"load", span});
    if (name == "session_initialization") events_.setup.push_back({"optimize", span});
    if (name != "model_run") return;
    events_.runs.push_back({span, thread});
    calls_in_run_.clear();
  }

  void add_gpu_event(std::string_view name, Span span, const Value& args) {
    GpuEvent event = gpu_event_of(name, span, args);
    if (event.kind == GpuEventKind::kernel) {
      const KernelTotals so_far = events_.kernels.value_or(KernelTotals());
      events_.kernels = {so_far.count + 1, so_far.duration_ns + span.duration_ns};
    }
    if (events_.calls.empty() ||
        events_.nodes[events_.calls.back().node].type != text_of(args["op_name"])) {
      ++events_.stray_gpu_events;
    } else {
      events_.calls.back().gpu.push_back(std::move(event));
    }
  }

  // Early releases give no index, and a node need not have a name.
  std::string identity_of(std::string_view name, std::string_view type, const Value& args) {
    const std::string named = fmt::format("{} {}", type, name);
    std::optional<int64_t> index = integer_of(args["node_index"]);
    if (!index) index = integer_of(args["graph_index"]);
    return fmt::format("{} {}", index ? *index : calls_in_run_[named]++, named);
  }

  void add_call(std::string_view name, Span span, int64_t thread, const Value& args) {
    const std::string_view type = text_of(args["op_name"]);
    const auto [entry, is_new] =
        node_indexes_.try_emplace(identity_of(name, type, args), events_.nodes.size());
    const int node = entry->second;
    if (is_new) {
      check_op_count(node_indexes_.size());
      events_.nodes.push_back(
          {.name = name.empty() ? fmt::format("{}_{}", type, node) : std::string(name),
           .type = std::string(type)});
      last_args_.emplace_back();
    }
    last_args_[node] = args;
    events_.calls.push_back({node, span, thread, integer_of(args["activation_size"]).value_or(0)});
    add_threads(args["thread_scheduling_stats"]);
  }

  // With one thread there is no pool, and its statistics are "". A thread that has not run is on
  // core -1.
  void add_threads(const Value& statistics) {
    if (statistics.is_string() && text_of(statistics).empty() && !events_.threads)
      events_.threads = 1;
    if (!statistics.is_object()) return;
    int threads = 0;
    size_t busy_threads = 0;
    const auto add_thread = [&](const Value& thread) {
      ++threads;
      const int64_t core = integer_of(thread["core"]).value_or(-1);
      if (core < 0) return;
      cores_.insert(core);
      ++busy_threads;
    };
    add_thread(statistics["main_thread"]);
    for_each_in<dom::object>(statistics["sub_threads"], [&](const dom::key_value_pair& worker) {
      add_thread(dom::element(worker.value));
    });
    events_.threads = std::max(events_.threads.value_or(1), threads);
    most_busy_threads_ = std::max(most_busy_threads_, busy_threads);
  }

  Events events_;
  SpanCheck spans_;
  std::unordered_map<std::string, int> node_indexes_;
  std::unordered_map<std::string, int64_t> calls_in_run_;
  std::vector<Value> last_args_;  // by node
  std::set<int64_t> cores_;
  size_t most_busy_threads_ = 0;
};

// Some releases end a list of shapes with a comma, when an input is not a tensor.
std::string without_stray_commas(std::string_view text) {
  std::string mended(text);
  for (size_t at = mended.find("},]"); at != std::string::npos; at = mended.find("},]", at)) {
    mended[at + 1] = ' ';
  }
  return mended;
}

}  // namespace

Events read_events(const InputFile& file) {
  const std::string_view text = file.content();
  dom::parser parser;
  dom::array list;
  simdjson::error_code error = parser.parse(text.data(), text.size(), false).get(list);
  if (error != simdjson::SUCCESS) {
    table::refuse_if_past_a_limit(error, text);
    error = parser.parse(without_stray_commas(text)).get(list);
  }
  if (error != simdjson::SUCCESS) {
    if (text[text.find_last_not_of(" \t\r\n")] != ']' || error == simdjson::UNCLOSED_STRING) {
      throw InputError("this ONNX Runtime profile is cut off.");
    }
    throw InputError(fmt::format("this ONNX Runtime profile is cut off or damaged ({}).",
                                 simdjson::error_message(error)));
  }
  EventReader reader;
  for (const dom::element event : list) reader.add(event);
  return std::move(reader).finish();
}

}  // namespace perfdiff::importers::ort
