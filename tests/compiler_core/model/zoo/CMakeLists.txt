perfdiff_tests(zoo_tests FOLDERS . USES perfdiff_model onnx_proto protobuf::libprotobuf)
