perfdiff_library(perfdiff_node_cases
  FOLDERS node_cases
  USES perfdiff_model GTest::gmock
  USES_PRIVATELY onnx_proto protobuf::libprotobuf)

# libonnx itself is here for its parser, which lets a test write a model in a line or two.
perfdiff_tests(model_tests FOLDERS . USES perfdiff_node_cases onnx)

perfdiff_tests(refusal_tests FOLDERS refusals USES perfdiff_model onnx onnx_proto protobuf::libprotobuf)
target_sources(refusal_tests PRIVATE text_model.cpp ../../cli/program.cpp)
target_compile_definitions(refusal_tests PRIVATE PERFDIFF_PROGRAM="$<TARGET_FILE:perfdiff>")
add_dependencies(refusal_tests perfdiff perfdiff-worker)
