#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace onnx {
class ModelProto;
}

namespace perfdiff::model {

constexpr std::string_view zoo_prefix = "zoo:";

// Builds "zoo:NAME" or "zoo:NAME(key=value, ...)", with seeded weights and a symbolic batch.
// Throws InputError, also if its weights or a tensor of one sample would pass `most_bytes`.
// Protobuf cannot hold 2 GiB.
std::unique_ptr<onnx::ModelProto> build_zoo_model(std::string_view location,
                                                  double most_bytes = 2e9);

// Throws InputError.
void export_zoo_model(std::string_view location, const std::filesystem::path& file);

// "resnet18" for "zoo:ResNet18(size=64)". Throws InputError.
std::string zoo_model_name(std::string_view location);

struct ZooEntry {
  std::string name;
  std::string parameters;  // with their defaults: "size=224, classes=1000"
  std::string summary;
};

std::vector<ZooEntry> zoo_entries();

}  // namespace perfdiff::model
