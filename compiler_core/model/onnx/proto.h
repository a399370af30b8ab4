#pragma once

#include <filesystem>

#include "compiler_core/model/onnx/file_model.h"

namespace onnx {
class ModelProto;
class TensorProto;
class ValueInfoProto;
}  // namespace onnx

// From ONNX's protobuf messages to plain structs. Each message gives up its weights as they are
// copied, and external data is beside `model_file`. All throw a ModelFault.
namespace perfdiff::model::importer {

std::vector<FileDimension> dimensions_of(const onnx::ValueInfoProto& input);

FileModel read_model_file(const std::filesystem::path& path);
FileModel take_model(onnx::ModelProto& proto, const std::filesystem::path& model_file);
// For a tensor that check_model() has passed.
Tensor take_tensor(onnx::TensorProto& proto, const std::filesystem::path& model_file);

DType dtype_of(int64_t onnx_type);

}  // namespace perfdiff::model::importer
