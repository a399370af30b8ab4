#pragma once

#include <cstdint>
#include <filesystem>

namespace onnx {
class ModelProto;
}

namespace perfdiff::model::importer {

// Which of a model's weights must be there, whole.
enum class NeededWeights {
  all,
  in_file,  // its external data is another host's to read
  none,     // but those that the file does hold must be whole
};

// Refuses what no runtime could load, whatever its operators and element types: a cycle, a shape
// that is negative or too large, a tensor of the wrong length, external data outside its folder.
// It reads no weights, and returns their size in bytes. Throws a ModelFault.
int64_t check_model(const onnx::ModelProto& model, const std::filesystem::path& model_file,
                    NeededWeights needed);

}  // namespace perfdiff::model::importer
