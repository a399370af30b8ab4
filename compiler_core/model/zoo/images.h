#pragma once

#include <cstdint>
#include <string>

#include "compiler_core/model/zoo/layers.h"
#include "compiler_core/model/zoo/spec.h"

// The two ends of an image model.
namespace perfdiff::model::zoo {

// Reads `size`.
inline Signal image_input(Builder& builder, const Arguments& arguments, int64_t channels = 3) {
  const std::vector<int64_t> size = arguments.pair("size");
  return builder.input("input", {channels, size[0], size[1]});
}

// Reads `classes`.
inline void pooled_classifier(Builder& builder, const std::string& module, const Signal& features,
                              const Arguments& arguments) {
  const Signal pooled = flatten(builder, global_average_pool(builder, "avgpool", features));
  builder.output("output", linear(builder, module, pooled, arguments.integer("classes")));
}

}  // namespace perfdiff::model::zoo
