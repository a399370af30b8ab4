#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The one data model: everything after the collector reads only this. An unknown fact is absent
// (an empty optional, string or list), never zero or guessed.
namespace perfdiff {

enum class OpKind {
  conv,  // depthwise too: the `group` attribute tells
  matmul,
  pool,
  norm,
  softmax,
  reduce,
  elementwise,
  move,     // concat, gather, pad, resize, slice
  reorder,  // a transpose, or a copy into another layout
  convert,  // cast, quantize, dequantize
  other,
};

std::string_view name_of(OpKind kind);
OpKind op_kind_named(std::string_view name);  // `other` for a kind that a later release added

struct Operand {
  std::vector<int64_t> shape;  // as the runtime reported it
  std::string dtype;           // "f32", "i8"
  std::string layout;          // "row-major", "channels-last", "strided", "packed"
  std::optional<bool> constant;
};

// A node of the model file.
struct SourceNode {
  std::string name;
  std::string op_type;  // "Conv"
};

struct Op {
  std::string name;  // the runtime's own
  OpKind kind = OpKind::other;
  std::string scope;                // "layer1/layer1.0/conv1"
  std::vector<SourceNode> sources;  // the nodes that it covers, its main one first
  std::vector<Operand> inputs;      // for conv and matmul, data then weights
  std::vector<Operand> outputs;
  std::map<std::string, std::string> attributes;  // ONNX's names: {"pads", "1,1,1,1"}
  std::optional<double> flops;                    // per call, like `bytes`
  std::optional<double> bytes;
  std::string device;
};

struct Rejection {
  std::string implementation;
  std::string reason;
};

// What ran for one op.
struct Choice {
  std::string implementation;
  std::string schedule;
  std::string schedule_source;  // "heuristic", "fallback"
  std::string schedule_reason;  // for a fallback, the setting that chose it
  std::vector<Rejection> rejected;
};

// Nanoseconds on the worker's steady clock, from the moment that it started.
struct Span {
  int64_t start_ns = 0;
  int64_t duration_ns = 0;
};

struct OpSample {
  int op = 0;  // index into Profile::ops
  Span span;
};

// One call of the model.
struct Iteration {
  int turn = 0;  // in a comparison, turn t of launch l ran next to the other side's
  Span span;
  std::vector<OpSample> ops;
};

struct Phase {
  std::string name;  // "load", "optimize", "lower", "codegen", "link", "pack"
  Span span;
};

// Events per call, summed over threads, by name: "cycles", "instructions", "cache-misses",
// "page-faults", "context-switches". One that could not be read is absent, and is a Loss.
using Counters = std::map<std::string, double>;

// One process. In a comparison, launch l of A and launch l of B took turns.
struct Launch {
  std::vector<Phase> setup;
  std::optional<bool> kernel_cache_warm;
  std::vector<Choice> choices;  // by op: a search can choose differently in each process
  std::optional<Iteration> first_call;
  std::vector<Iteration> iterations;  // steady state
  std::vector<Counters> counters;     // by op, from calls that were not timed; empty if not taken
  std::optional<int64_t> peak_memory_bytes;
};

struct Bandwidth {
  int64_t working_set_bytes = 0;
  double bytes_per_second = 0;
};

// Measured on the cores and threads that the model ran on.
struct Roofline {
  double flops_per_second = 0;
  std::vector<Bandwidth> bandwidths;  // from the smallest working set to one past the caches
};

struct Environment {
  std::string runtime;  // "bundled"
  std::string runtime_version;
  std::string cpu_model;
  std::vector<std::string> cpu_flags;
  std::string instruction_set;         // what the kernels use: "AVX2"
  std::optional<double> usable_cores;  // the lesser of the affinity mask and the cgroup quota
  std::vector<int> pinned_cores;
  std::optional<int> threads;
  std::optional<Roofline> roofline;
  std::map<std::string, std::string> config;  // resolved: every key, defaults included
};

// Something that was wanted and is missing. Reports show them.
struct Loss {
  std::string what;  // "cycles"
  std::string reason;
};

struct Profile {
  std::string label;  // the config or model, as the user named it
  Environment environment;
  std::optional<int64_t> batch;
  std::vector<Op> ops;  // in the order in which they run
  std::vector<Launch> launches;
  std::vector<Loss> losses;
  std::vector<std::string> warnings;  // about how it was measured
};

}  // namespace perfdiff
