#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

namespace onnx {
class TensorProto;
}

// Weights that lie in a file beside the model's. All throw a ModelFault.
namespace perfdiff::model::importer {

struct ExternalData {
  std::filesystem::path location;  // relative to the model's folder, and never leaving it
  int64_t offset = 0;
  std::optional<int64_t> length;
};

ExternalData external_data_of(const onnx::TensorProto& proto);

// That the file has `bytes` at the offset, and that no link takes it out of the model's folder.
void check_data_file(const ExternalData& data, const std::filesystem::path& model_file,
                     int64_t bytes);

void read_data_file(const ExternalData& data, const std::filesystem::path& model_file,
                    std::span<std::byte> bytes);

}  // namespace perfdiff::model::importer
