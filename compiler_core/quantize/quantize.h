#pragma once

#include "compiler_core/compile.h"
#include "compiler_core/model/graph.h"

// The passes that add, fuse or remove quantize and dequantize nodes. See docs/quantization.md.
namespace perfdiff::compiler {

// Calibrates, and puts conversions before each conv and matmul, for fuse_conversions to fuse.
// Layers that are quantized already, or whose weights are fed, stay as they are. Throws InputError.
void quantize(model::Graph& graph, const CompileOptions& options);

// Has convs, matmuls, max pools, pads and views work on integers where conversions surround them.
// An integer layer is followed by a float mul by its scales, and an add of its bias.
void fuse_conversions(model::Graph& graph);

// Computes each conversion of a constant, as fuse_conversions and drop_quantization also do.
void fold_weight_conversions(model::Graph& graph);

// Replaces each quantize and its dequantize by a clamp to their range, which may stand for a Relu
// or a Clip that the model's quantizer removed.
void drop_quantization(model::Graph& graph);

}  // namespace perfdiff::compiler
