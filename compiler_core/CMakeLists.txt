perfdiff_library(perfdiff_model
  FOLDERS model model/onnx model/interpreter model/zoo
  USES_PRIVATELY onnx_proto protobuf::libprotobuf)

perfdiff_library(perfdiff_compiler
  FOLDERS . passes quantize select tune kernels loop codegen runtime
  USES perfdiff_model Threads::Threads
  USES_PRIVATELY perfdiff_llvm nlohmann_json::nlohmann_json)
