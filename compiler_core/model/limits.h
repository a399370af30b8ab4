#pragma once

#include <cstdint>
#include <string>

// What is refused as too large. docs/limits.md lists each.
namespace perfdiff::model::limits {

constexpr int64_t gib = int64_t{1} << 30;

constexpr int64_t nodes = 1'000'000;
// Names, attributes, tensors and the like. Parsed, each takes up to 100 times its size in the file.
constexpr int64_t model_fields = 20'000'000;
constexpr int64_t subgraph_depth = 30;  // protobuf's own limit comes a little after this one
constexpr int64_t axes = 32;

constexpr int64_t tensor_bytes = 64 * gib;
constexpr int64_t workspace_bytes = 256 * gib;
constexpr int64_t weight_bytes = 2048 * gib;

// Of the constants that are computed as a model loads. A step is one element read or written, or
// one multiply-add. Weights are rightly folded, so each byte of them allows some more.
constexpr int64_t folded_elements = int64_t{1} << 30;  // in any one
constexpr int64_t folded_bytes = 16 * gib;
constexpr int64_t folded_bytes_per_weight_byte = 16;
constexpr int64_t folding_steps = 30'000'000'000;
constexpr int64_t folding_steps_per_weight_byte = 64;

// "560.8 GiB, past the limit of 64 GiB"
std::string past(int64_t bytes, int64_t limit);

// For the memory that one call needs, weights apart. Throws InputError.
void check_workspace(int64_t bytes);

}  // namespace perfdiff::model::limits
