#include "compiler_core/model/load.h"

#include <onnx/onnx_pb.h>

#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/onnx/import.h"
#include "compiler_core/model/onnx/proto.h"
#include "compiler_core/model/zoo/zoo.h"

namespace perfdiff::model {

LoadedModel load_model(const std::string& location, const DimensionBindings& bindings,
                       WeightBinding weights) {
  return importer::within_model(location, [&] {
    return importer::import_model(location.starts_with(zoo_prefix)
                                      ? importer::take_model(*build_zoo_model(location), {})
                                      : importer::read_model_file(location),
                                  bindings, weights);
  });
}

}  // namespace perfdiff::model
