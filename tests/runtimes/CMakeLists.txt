foreach(suite
    test_command.Command
    test_hosts.Doctor test_hosts.OverSsh
    test_onnxruntime.Alignment test_onnxruntime.Causes test_onnxruntime.Models
    test_pytorch.Depthwise test_pytorch.Modules
    test_tvm.Relax test_tvm.RelayStandIn)
  string(REGEX REPLACE "^test_" "Runtimes." name ${suite})
  perfdiff_python_test(${name} ${suite} PROPERTIES COST 100)
endforeach()
# Its threads need both cores.
set_tests_properties(Runtimes.onnxruntime.Causes PROPERTIES RUN_SERIAL ON)
