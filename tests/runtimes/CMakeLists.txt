foreach(suite
    test_command.Command
    test_hosts.Doctor test_hosts.OverSsh
    test_onnxruntime.Alignment test_onnxruntime.Causes test_onnxruntime.Models
    test_pytorch.Depthwise.test_names_channels test_pytorch.Depthwise.test_names_dilation
    test_pytorch.Depthwise.test_names_padding_and_clears_stride test_pytorch.Modules
    test_tvm.Relax test_tvm.RelayStandIn)
  string(REGEX REPLACE "^test_" "Runtimes." name ${suite})
  perfdiff_python_test(${name} ${suite} PROPERTIES COST 100)
endforeach()
# Its threads need both cores.
set_tests_properties(Runtimes.onnxruntime.Causes PROPERTIES RUN_SERIAL ON)
