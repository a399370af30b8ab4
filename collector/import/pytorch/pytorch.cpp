#include <algorithm>

#include "collector/import/chrome/steps.h"
#include "collector/import/importer.h"
#include "collector/import/pytorch/describe.h"
#include "collector/import/pytorch/operators.h"
#include "collector/import/timelines.h"
#include "collector/import/vocabulary.h"

namespace perfdiff::importers {
namespace pytorch {
namespace {

using chrome::Category;
using chrome::Event;
using chrome::Events;
using trace::Role;

struct NameFacts {
  bool is_op = false;
  bool is_loader = false;
  bool is_view = false;
  bool is_layer = false;
  bool is_redundant = false;  // it wraps an event of nearly its own name
};

NameFacts facts_of_name(const std::string& name) {
  const std::vector<std::string_view> types = onnx_types_of(name);
  const OpKind kind = types.empty() ? OpKind::other : kind_of_operator(types.front());
  return {.is_op = names_an_op(name),
          .is_loader = name.starts_with("enumerate(DataLoader)"),
          .is_view = names_a_view(name),
          .is_layer = kind == OpKind::conv || kind == OpKind::matmul || name == "aten::embedding",
          .is_redundant = name.starts_with("autograd::engine::evaluate_function")};
}

// The slice at `first`, and those that start within it.
Call call_at(const std::vector<const Event*>& slices, size_t first) {
  const Event& outer = *slices[first];
  size_t end = first + 1;
  while (end < slices.size() && slices[end]->thread == outer.thread &&
         slices[end]->span.start_ns < end_of(outer.span)) {
    ++end;
  }
  return std::span(slices).subspan(first, end - first);
}

// On a GPU, the host's time in a wrapper overlaps the kernels. On a CPU, it can be compiled code.
Role role_of(const Event& event, const NameFacts& facts, bool uses_gpu) {
  if (facts.is_loader) return Role::op;
  if (event.category == Category::module) return Role::scope;
  if (facts.is_op && event.category != Category::annotation) return Role::op;
  return event.category == Category::op && uses_gpu ? Role::scope : Role::unknown;
}

size_t variant_of(const Event& event) {
  std::string_view sizes = text_after(event, R"("Input Dims")");
  if (sizes.empty()) sizes = text_after(event, R"("Input dims")");
  return std::hash<std::string_view>()(sizes);
}

// Python's events and the ops are timed apart, so a range can seem to end within the next op.
void end_straddled(const trace::Range& next, std::vector<size_t>& open,
                   std::vector<trace::Range>& ranges) {
  for (; !open.empty(); open.pop_back()) {
    Span& span = ranges[open.back()].span;
    if (ranges[open.back()].thread != next.thread) continue;
    if (end_of(span) >= end_of(next.span)) return;
    span.duration_ns = std::min(span.duration_ns, next.span.start_ns - span.start_ns);
  }
}

// The outermost ops and the ranges around them. On a GPU, a view costs nothing and is left out.
std::vector<trace::Range> ranges_of(const Events& events, const chrome::Stepped& stepped) {
  std::vector<NameFacts> facts_by_name(events.names.size());
  std::ranges::transform(events.names, facts_by_name.begin(), facts_of_name);
  const bool uses_gpu = !stepped.trace.work.empty();
  std::vector<trace::Range> ranges;
  std::vector<size_t> open;
  for (size_t place = 0, next = 1; place < stepped.slices.size(); place = next++) {
    const Event& event = *stepped.slices[place];
    const NameFacts& facts = facts_by_name[event.name];
    if (facts.is_redundant) continue;
    const Role role = role_of(event, facts, uses_gpu);
    if (role == Role::op) {
      const Call call = call_at(stepped.slices, place);
      next = place + call.size();
      if (uses_gpu && facts.is_view && first_named(events, call, {"aten::copy_"}) == nullptr)
        continue;
    }
    trace::Range range{.name = events.name_of(event),
                       .span = event.span,
                       .thread = event.thread,
                       .role = role,
                       .is_layer = facts.is_layer,
                       .variant = stepped.trace.steps.empty() ? variant_of(event) : 0,
                       .origin = place};
    end_straddled(range, open, ranges);
    open.push_back(ranges.size());
    ranges.push_back(std::move(range));
  }
  std::ranges::reverse(ranges);
  return ranges;
}

void describe_ops(const Events& events, const chrome::Stepped& stepped,
                  trace::Tabulation& tabulation) {
  Profile& profile = tabulation.profile;
  for (size_t index = 0; index < profile.ops.size(); ++index) {
    Op& op = profile.ops[index];
    const trace::Range* range = tabulation.ranges[index];
    if (range != nullptr && range->role == Role::op) {
      describe_call(events, call_at(stepped.slices, range->origin), op,
                    profile.launches.front().choices[index]);
    } else {
      describe_by_name(op);
    }
  }
}

void add_advice(bool has_steps, Profile& profile) {
  if (!has_steps && profile.timing == Timing::calls) {
    profile.warnings.emplace_back(
        "The trace has no steps, so it was split where its ops repeat. To mark steps, give the "
        "profiler a `schedule`, and call its `step()` after each iteration.");
  }
  const auto has_type = [](const Op& op) { return !op.type.empty(); };
  const auto has_inputs = [](const Op& op) { return !op.inputs.empty(); };
  if (std::ranges::any_of(profile.ops, has_type) && std::ranges::none_of(profile.ops, has_inputs)) {
    profile.losses.push_back({"shapes and types", "record with `record_shapes=True` to have them"});
  }
}

Profile read_trace(const InputFile& file) {
  const Events events = chrome::read_events(file);
  chrome::Stepped stepped = chrome::cut_into_steps(events);
  stepped.trace.ranges = ranges_of(events, stepped);
  trace::Tabulation tabulation = trace::tabulate(stepped.trace);
  describe_ops(events, stepped, tabulation);
  Profile profile = chrome::profile_from(stepped, std::move(tabulation));
  profile.environment.runtime = "pytorch";
  const bool has_steps = !stepped.trace.steps.empty();
  // Nobody drew the ends of these iterations, so they cannot have been drawn too early.
  if (!has_steps) wait_for_gpu_work(profile);
  add_advice(has_steps, profile);
  return profile;
}

bool is_pytorch_trace(const InputFile& file) {
  constexpr size_t marked_bytes = 1 << 20;
  const std::string_view head = file.content().substr(0, marked_bytes);
  const auto has = [&](std::string_view mark) { return head.find(mark) != std::string_view::npos; };
  return chrome::is_trace(file) && (has(R"("cpu_op")") || has(R"("External id")") ||
                                    has(R"("python_function")") || has(R"("PyTorch Profiler")") ||
                                    has(R"("CPU functions")") || has(R"("deviceProperties")"));
}

}  // namespace
}  // namespace pytorch

constinit const Importer pytorch_trace{
    .format = "PyTorch trace",
    .how_to_record =
        "Run the model under `torch.profiler.profile(record_shapes=True, schedule=...)`, call its "
        "`step()` after each iteration, and save it with `export_chrome_trace`.",
    .recognises = pytorch::is_pytorch_trace,
    .read = pytorch::read_trace};

}  // namespace perfdiff::importers
