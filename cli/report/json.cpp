#include "cli/report/json.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "analyzer/outputs.h"
#include "cli/report/gpu_work.h"
#include "collector/profile/json.h"
#include "rules/gpu_timeline.h"

namespace perfdiff::report {
namespace {

using Json = nlohmann::json;

constexpr int schema = 1;

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename Record, typename Value>
Json or_null(const std::optional<Record>& record, Value Record::* field) {
  return record ? Json((*record).*field) : Json();
}

template <typename Items, typename Convert>
Json array_of(const Items& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json shapes_json(const std::vector<Operand>& operands) {
  Json shapes = Json::array();
  for (const Operand& operand : operands) {
    if (operand.is_inferred) continue;
    shapes.push_back(operand.reported_shape.empty() ? operand.shape : operand.reported_shape);
  }
  return shapes;
}

Json roofline_json(const std::optional<RooflinePosition>& position) {
  if (!position) return nullptr;
  return {{"bound_by", name_of(position->bound_by)}, {"share", position->share}};
}

Json rejection_json(const Rejection& rival) {
  return {{"implementation", rival.implementation},
          {"reason", rival.reason},
          {"cause", or_null(rival.cause)},
          {"attribute", or_null(rival.attribute)},
          {"remedy", or_null(rival.remedy)}};
}

Json lookup_json(const std::optional<TuningLookup>& lookup) {
  if (!lookup) return nullptr;
  return {{"outcome", lookup->outcome},
          {"field", or_null(lookup->field)},
          {"wanted", or_null(lookup->wanted)},
          {"found", or_null(lookup->found)},
          {"note", or_null(lookup->note)}};
}

Json work_json(const GpuWork& work) {
  const GpuEvent& event = *work.example;
  const KernelShape shape = event.shape.value_or(KernelShape{});
  return {{"name", event.name},
          {"per_call", work.per_call},
          {"share", work.share},
          {"grid", or_null(event.shape, &KernelShape::grid)},
          {"block", or_null(event.shape, &KernelShape::block)},
          {"registers", or_null(shape.registers)},
          {"shared_bytes", or_null(shape.shared_bytes)},
          {"bytes", or_null(event.bytes)}};
}

Json op_json(const Profile& profile, const Summary& whole, size_t index,
             const std::vector<GpuWork>& work) {
  const Op& op = profile.ops[index];
  const OpSummary& summary = whole.ops[index];
  const Choice& choice = summary.choice;
  return {
      {"name", op.name},
      {"kind", name_of(op.kind)},
      {"type", or_null(op.type)},
      {"provider", or_null(op.provider)},
      {"scope", or_null(op.scope)},
      {"implementation", choice.implementation},
      {"input_shapes", shapes_json(op.inputs)},
      {"output_shapes", shapes_json(op.outputs)},
      {"sources", array_of(op.sources, [](const SourceNode& node) { return node.name; })},
      {"attributes", op.attributes},
      {"borrowed", op.borrowed},
      {"schedule", or_null(choice.schedule)},
      {"schedule_source", or_null(choice.schedule_source)},
      {"schedule_reason", or_null(choice.schedule_reason)},
      {"algorithm", or_null(choice.algorithm)},
      {"search_us", or_null(choice.search_us)},
      {"device", or_null(op.device)},
      {"gpu_work", array_of(work, work_json)},
      {"rejected", array_of(choice.rejected, rejection_json)},
      {"tuning", lookup_json(choice.tuning)},
      {"workspace_bytes", or_null(choice.workspace_bytes)},
      {"us", summary.us * profile.batch.value_or(1)},
      {"us_per_sample", summary.us},
      {"share", summary.share},
      {"flops", or_null(op.flops)},
      {"executed_flops", or_null(choice.executed_flops)},
      {"bytes", or_null(op.bytes)},
      {"flops_per_second", or_null(summary.flops_per_second)},
      {"bytes_per_second", or_null(summary.bytes_per_second)},
      {"roofline", roofline_json(summary.roofline)},
      {"counters", summary.counters},
  };
}

Json ops_json(const Profile& profile, const Summary& summary) {
  const auto work = gpu_work_by_op(profile, summary);
  const bool are_timed = has_op_times(profile);
  Json ops = Json::array();
  for (size_t op = 0; op < summary.ops.size(); ++op) {
    ops.push_back(op_json(profile, summary, op, work[op]));
    if (are_timed) continue;
    for (const char* field : {"us", "us_per_sample", "share"}) ops.back()[field] = nullptr;
  }
  return ops;
}

// With no totals there were no kernels, unless there was a GPU that could not be traced.
Json kernels_json(const Profile& profile) {
  if (!profile.kernels && profile.environment.gpu)
    return {{"count", nullptr}, {"total_us", nullptr}};
  const KernelTotals totals = profile.kernels.value_or(KernelTotals{});
  return {{"count", totals.count}, {"total_us", totals.duration_ns / 1e3}};
}

Json gpu_use_json(const std::optional<rules::GpuTimeline>& timeline) {
  if (!timeline) return nullptr;
  return {{"busy_us", timeline->busy_us},
          {"idle_us", timeline->idle_us},
          {"launches", timeline->launches}};
}

Json startup_json(const Startup& startup) {
  return {{"launches", startup.launches},
          {"kernel_cache_warm", or_null(startup.kernel_cache_warm)},
          {"setup_us", startup.phases.empty() ? Json() : Json(startup.setup_us)},
          {"first_call_us", or_null(startup.first_call_us)},
          {"phases", array_of(startup.phases, [](const PhaseTime& phase) {
             return Json{{"name", phase.name}, {"us", phase.us}};
           })}};
}

const char* timing_name(Timing timing) {
  if (timing == Timing::calls) return "calls";
  return timing == Timing::averages ? "averages" : "totals";
}

Json build_json(const Profile& profile, const Summary& summary) {
  return {
      {"label", profile.label},
      {"format", or_null(profile.format)},
      {"timing", timing_name(profile.timing)},
      {"batch", or_null(profile.batch)},
      {"first_call_us", or_null(summary.first_call_us)},
      {"launches", summary.launches},
      {"iterations", summary.iterations},
      {"profiler_overhead", or_null(stats::profiler_overhead(profile))},
      {"peak_memory_bytes", or_null(summary.peak_memory_bytes)},
      {"gpu", gpu_use_json(rules::gpu_timeline(profile, summary))},
      {"startups", array_of(summary.startups, startup_json)},
      {"environment",
       profile_to_json({.environment = profile.environment}).value("environment", Json::object())},
      {"losses", array_of(profile.losses, [](const Loss& loss) {
         return Json{{"what", loss.what}, {"reason", loss.reason}};
       })}};
}

Json times_json(const Times& times) { return {{"a_us", times.a_us}, {"b_us", times.b_us}}; }

Json change_json(const Change& change) {
  Json json = times_json(change);
  json["ratio"] = or_null(change.ratio);
  json["ratio_low"] = or_null(change.interval, &Interval::low);
  json["ratio_high"] = or_null(change.interval, &Interval::high);
  return json;
}

Json group_json(const Group& group, const Json& a_ops, const Json& b_ops) {
  Json json = change_json(group);
  json["verdict"] = name_of(group.verdict);
  json["a"] = array_of(group.a_ops, [&](int op) { return a_ops[op]; });
  json["b"] = array_of(group.b_ops, [&](int op) { return b_ops[op]; });
  return json;
}

// As NAME, NAME_low and NAME_high.
void add_estimate(Json& json, const std::string& name, const std::optional<Estimate>& estimate) {
  json[name] = or_null(estimate, &Estimate::value);
  json[name + "_low"] = estimate ? Json(estimate->interval.low) : Json();
  json[name + "_high"] = estimate ? Json(estimate->interval.high) : Json();
}

Json probe_json(const ProbeResult& probe) {
  Json json{{"op", probe.op},
            {"attribute", probe.attribute},
            {"change", probe.change},
            {"matters", or_null(probe.matters)},
            {"failure", or_null(probe.failure)}};
  add_estimate(json, "speedup", probe.speedup);
  return json;
}

// Config lines or, where a probe decides, what it changed.
std::string change_lines(const Finding& finding) {
  const std::vector<ProbeResult>& probes = finding.proof->probes;
  if (finding.experiment.settings.empty()) {
    return fmt::format("{}: {}", probes.front().attribute, probes.front().change);
  }
  std::vector<std::string> lines;
  for (const auto& [key, value] : finding.experiment.settings) {
    lines.push_back(value.empty() ? "# remove " + key : fmt::format("{} = {}", key, value));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

Json experiment_json(const Finding& finding) {
  if (!finding.proof) return nullptr;
  const Proof& proof = *finding.proof;
  Json json{{"change", change_lines(finding)},
            {"basis", proof.recovered_us ? Json(name_of(proof.basis)) : Json()},
            {"probes", array_of(proof.probes, probe_json)}};
  add_estimate(json, "recovered_us", proof.recovered_us);
  add_estimate(json, "recovered_in_a_us", proof.recovered_in_a_us);
  return json;
}

Json recordings_json(const std::optional<Recordings>& recordings) {
  if (!recordings) return nullptr;
  return {{"a", recordings->total.a_us.size()},
          {"b", recordings->total.b_us.size()},
          {"envelope", or_null(recordings->envelope)}};
}

Json outputs_json(const std::optional<OutputDistance>& distance) {
  if (!distance) return nullptr;
  return {{"relative_l2", distance->relative_l2},
          {"output", distance->output},
          {"same_model", distance->same_model}};
}

// `blamed` names the list that a finding's indexes point into.
Json findings_json(const std::vector<Finding>& findings, const char* blamed) {
  return array_of(findings, [&](const Finding& finding) {
    return Json{{"rule", finding.rule},
                {blamed, finding.groups},
                {"cost_us", finding.cost_us},
                {"first_call", finding.is_first_call},
                {"status", name_of(finding.status)},
                {"status_reason", or_null(finding.status_reason)},
                {"explanation", finding.explanation},
                {"fix", finding.fix},
                {"experiment", experiment_json(finding)}};
  });
}

Json run_json(const RunSummary& run) {
  return {{"run", run.id},
          {"time", run.time},
          {"command", run.command},
          {"a", run.a_label},
          {"b", or_null(run.b_label)},
          {"verdict", or_null(run.verdict)},
          {"a_us", or_null(run.a_us)},
          {"b_us", or_null(run.b_us)},
          {"ratio", or_null(run.ratio)}};
}

Json rule_json(const RuleText& rule) {
  return {{"name", rule.name},         {"summary", rule.summary},       {"meaning", rule.meaning},
          {"evidence", rule.evidence}, {"look_alike", rule.look_alike}, {"fix", rule.fix}};
}

Json model_json(const model::ZooEntry& entry) {
  return {{"name", entry.name}, {"parameters", entry.parameters}, {"summary", entry.summary}};
}

}  // namespace

std::string document(Json json) {
  json["schema"] = schema;
  // In ASCII, so that no name can act on a terminal.
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

Json json_of(const ComparisonReport& report) {
  const Diagnosis& diagnosis = report.diagnosis;
  const Comparison& comparison = diagnosis.comparison;
  const Json a_ops = ops_json(report.a, comparison.a);
  const Json b_ops = ops_json(report.b, comparison.b);
  return {
      {"run", or_null(report.saved, &SavedRun::id)},
      {"verdict", name_of(comparison.total.verdict)},
      {"threshold", comparison.threshold},
      {"launch_pairs", comparison.launch_pairs},
      {"recordings", recordings_json(comparison.recordings)},
      {"total", change_json(comparison.total)},
      {"a", build_json(report.a, comparison.a)},
      {"b", build_json(report.b, comparison.b)},
      {"groups", array_of(comparison.groups,
                          [&](const Group& group) { return group_json(group, a_ops, b_ops); })},
      {"unattributed", times_json(comparison.unattributed)},
      {"findings", findings_json(diagnosis.findings, "groups")},
      {"unexplained",
       {{"cost_us", diagnosis.unexplained_us}, {"groups", diagnosis.unexplained_groups}}},
      {"outputs", outputs_json(output_distance(report.a, report.b))},
      {"warnings", warnings_of(report)},
  };
}

std::string json_text(const ComparisonReport& report) { return document(json_of(report)); }

std::string json_text(const ProfileReport& report) {
  const Summary& summary = report.diagnosis.summary;
  Json json = build_json(report.profile, summary);
  json["run"] = or_null(report.saved, &SavedRun::id);
  json["total"] = {{"us_per_sample", summary.us},
                   {"us_per_sample_low", or_null(summary.interval_us, &Interval::low)},
                   {"us_per_sample_high", or_null(summary.interval_us, &Interval::high)}};
  json["ops"] = ops_json(report.profile, summary);
  json["unattributed"] = {{"us_per_sample", summary.unattributed_us}};
  json["kernels"] = kernels_json(report.profile);
  json["findings"] = findings_json(report.diagnosis.findings, "ops");
  json["warnings"] = warnings_of(report);
  return document(std::move(json));
}

std::string json_text(std::span<const RunSummary> runs) {
  return document({{"runs", array_of(runs, run_json)}});
}

std::string json_text(std::span<const RuleText> rules) {
  return document({{"rules", array_of(rules, rule_json)}});
}

std::string json_text(std::span<const model::ZooEntry> models) {
  return document({{"models", array_of(models, model_json)}});
}

std::string json_text(const Execution& execution) {
  return document({{"out", execution.folder},
                   {"repeat", execution.repeat},
                   {"outputs", or_null(execution.outputs)},
                   {"warnings", execution.warnings}});
}

std::string json_text(const Export& exported) {
  return document({{"model", exported.model}, {"file", exported.file}});
}

}  // namespace perfdiff::report
