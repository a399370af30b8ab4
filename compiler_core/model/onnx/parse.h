#pragma once

#include <filesystem>
#include <string_view>

namespace onnx {
class ModelProto;
}

// From bytes to ONNX's protobuf message. A model with too many parts is refused before they take
// memory. All throw a ModelFault.
namespace perfdiff::model::importer {

onnx::ModelProto parse_model(std::string_view bytes);
onnx::ModelProto parse_model_file(const std::filesystem::path& path);

[[noreturn]] void fail_not_onnx();

}  // namespace perfdiff::model::importer
