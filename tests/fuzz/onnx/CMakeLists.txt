perfdiff_fuzzer(perfdiff_model onnx_proto protobuf::libprotobuf)
