// The bytes as an ONNX model, through each thing that reads one.

#include <onnx/onnx_pb.h>

#include "compiler_core/model/error.h"
#include "compiler_core/model/onnx/check.h"
#include "compiler_core/model/onnx/import.h"
#include "compiler_core/model/onnx/outline.h"
#include "compiler_core/model/onnx/parse.h"
#include "compiler_core/model/onnx/proto.h"
#include "compiler_core/model/onnx/rewrite.h"
#include "compiler_core/model/seeded.h"
#include "tests/fuzz/target.h"
#include "tests/support/scratch_folder.h"

namespace {

using namespace perfdiff::model;

template <typename Work>
void unless_refused(Work work) {
  try {
    work();
  } catch (const perfdiff::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a pass.
  }
}

// Where the model is said to be, with some external data beside it.
const std::filesystem::path& model_file() {
  static const perfdiff::testing::ScratchFolder folder;
  static const std::filesystem::path file =
      folder.write("data", std::string(256, '\1')).replace_filename("model.onnx");
  return file;
}

// The small budget keeps each input to milliseconds.
void import_within_budget(const importer::FileModel& model, WeightBinding weights) {
  unless_refused([&] { importer::import_model(model, {}, weights, {1 << 16, 1 << 15}); });
}

// Folding then runs each node on the shapes that the importer inferred for it.
void make_small_inputs_constant(importer::FileGraph& graph) {
  std::erase_if(graph.inputs, [&](const importer::FileInput& input) {
    Shape shape;
    shape.reserve(input.dimensions.size());
    double count = 1;
    for (const importer::FileDimension& dimension : input.dimensions) {
      count *= std::max(static_cast<double>(shape.emplace_back(dimension.size.value_or(2))), 1.0);
    }
    return count <= 2048 &&
           graph.initializers.emplace(input.name, seeded_tensor(input.dtype, shape, 0)).second;
  });
}

void import_each_way(onnx::ModelProto proto) {
  importer::FileModel model = importer::take_model(proto, model_file());
  import_within_budget(model, WeightBinding::inputs);
  make_small_inputs_constant(model.graph);
  import_within_budget(model, WeightBinding::as_in_model);
}

void rewrite_each_way(onnx::ModelProto proto) {
  importer::check_model(proto, model_file(), importer::NeededWeights::in_file);
  widen_to_floats(proto);
  rebind_weights(proto, WeightBinding::inputs);
}

}  // namespace

void fuzz_one(std::string_view bytes) {
  unless_refused([&] {
    const onnx::ModelProto proto = importer::parse_model(bytes);
    unless_refused([&] { import_each_way(proto); });
    unless_refused([&] { rewrite_each_way(proto); });
    read_outline(bytes);
  });
}
