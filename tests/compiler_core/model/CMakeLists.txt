perfdiff_library(perfdiff_node_cases
  FOLDERS node_cases
  USES perfdiff_model GTest::gmock
  USES_PRIVATELY onnx_proto protobuf::libprotobuf)

# libonnx itself is here for its parser, which lets a test write a model in a line or two.
perfdiff_tests(model_tests FOLDERS . USES perfdiff_node_cases onnx)
