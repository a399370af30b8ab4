#include "compiler_core/model/zoo/zoo.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "compiler_core/model/error.h"
#include "compiler_core/model/suggest.h"
#include "compiler_core/model/zoo/models.h"

namespace perfdiff::model {
namespace {

struct Recipe {
  std::string_view name;
  void (*build)(zoo::Builder&, const zoo::Arguments&);
  std::string_view defaults;
  std::string_view summary;
};

constexpr auto recipes = std::to_array<Recipe>({
    {"resnet18", zoo::build_resnet18, "size=224, classes=1000", "ResNet-18"},
    {"resnet50", zoo::build_resnet50, "size=224, classes=1000", "ResNet-50 v1.5"},
    {"vgg16", zoo::build_vgg16, "size=224, classes=1000", "VGG-16"},
    {"mobilenet_v2", zoo::build_mobilenet_v2, "size=224, classes=1000", "MobileNetV2"},
    {"efficientnet_b0", zoo::build_efficientnet_b0,
     "size=224, classes=1000, padding=pytorch, repeats=all", "EfficientNet-B0"},
    {"efficientnet_b4", zoo::build_efficientnet_b4,
     "size=380, classes=1000, padding=tensorflow, repeats=all",
     "EfficientNet-B4, with Pad nodes before its strided convolutions"},
    {"yolov3", zoo::build_yolov3, "size=416, classes=80", "YOLOv3: Darknet-53 and three heads"},
    {"bert_tiny", zoo::build_bert_tiny, "sequence=128", "BERT-Tiny, fed float embeddings"},
    {"conv2d", zoo::build_conv2d,
     "in=64, out=64, size=56, kernel=3, stride=1, pad=half, dilation=1, groups=1, bias=true, "
     "activation=none, weight_scale=1",
     "One convolution"},
    {"depthwise", zoo::build_depthwise,
     "channels=144, multiplier=1, size=56, kernel=3, stride=1, pad=half, dilation=1, bias=true, "
     "activation=none, weight_scale=1",
     "One depthwise convolution"},
    {"dense", zoo::build_dense, "in=1024, out=1024, bias=true, activation=none, weight_scale=1",
     "One fully connected layer, on one vector a sample"},
    {"matmul", zoo::build_matmul,
     "rows=128, in=512, out=512, bias=false, activation=none, weight_scale=1",
     "One product of a matrix a sample with constant weights"},
    {"pool", zoo::build_pool, "kind=max, channels=64, size=112, kernel=3, stride=2, pad=half",
     "One max or average pooling"},
    {"softmax", zoo::build_softmax, "rows=128, columns=1024", "One softmax over each row"},
    {"layer_norm", zoo::build_layer_norm, "rows=128, columns=768",
     "One layer normalization over each row"},
});

const Recipe& recipe_named(const std::string& name) {
  const auto* found = std::ranges::find(recipes, name, &Recipe::name);
  if (found != recipes.end()) return *found;
  std::vector<std::string> names;
  names.reserve(recipes.size());
  for (const Recipe& recipe : recipes) names.emplace_back(recipe.name);
  throw InputError(fmt::format("the zoo has no such model. Did you mean zoo:{}? It has {}",
                               nearest_word(name, names), fmt::join(names, ", ")));
}

// Puts the location, as it was typed, before the message of any InputError from `work`.
template <typename Work>
auto naming_errors(std::string_view location, const Work& work) {
  try {
    return work(zoo::parse_spec(location));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}.", location, error.what()));
  }
}

}  // namespace

std::unique_ptr<onnx::ModelProto> build_zoo_model(std::string_view location, double most_bytes) {
  return naming_errors(location, [&](const zoo::Spec& spec) {
    const Recipe& recipe = recipe_named(spec.name);
    zoo::Builder builder(spec.name, most_bytes);
    recipe.build(builder, spec.arguments.over(zoo::Arguments(recipe.defaults)));
    return std::move(builder).finish();
  });
}

void export_zoo_model(std::string_view location, const std::filesystem::path& file) {
  const std::unique_ptr<onnx::ModelProto> model = build_zoo_model(location);
  std::ofstream stream(file, std::ios::binary);
  if (!model->SerializeToOstream(&stream) || !stream.flush()) {
    throw InputError(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
  }
}

std::string zoo_model_name(std::string_view location) {
  return naming_errors(
      location, [](const zoo::Spec& spec) { return std::string(recipe_named(spec.name).name); });
}

std::vector<ZooEntry> zoo_entries() {
  std::vector<ZooEntry> entries;
  entries.reserve(recipes.size());
  for (const Recipe& recipe : recipes) {
    entries.push_back(
        {std::string(recipe.name), std::string(recipe.defaults), std::string(recipe.summary)});
  }
  return entries;
}

}  // namespace perfdiff::model
