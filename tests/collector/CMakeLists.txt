perfdiff_program(mock_worker FOLDERS mock USES perfdiff_protocol)
set_target_properties(mock_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

perfdiff_tests(collector_tests
  FOLDERS .
  USES perfdiff_measure perfdiff_probes perfdiff_protocol perfdiff_store SQLite::SQLite3)
add_dependencies(collector_tests mock_worker)
target_compile_definitions(collector_tests PRIVATE MOCK_WORKER="$<TARGET_FILE:mock_worker>")

if(PERFDIFF_COMPILER)
  perfdiff_tests(worker_tests FOLDERS worker USES perfdiff_measure perfdiff_rules perfdiff_worker)
  add_dependencies(worker_tests perfdiff-worker)
  target_compile_definitions(worker_tests PRIVATE REAL_WORKER="$<TARGET_FILE:perfdiff-worker>")

  add_executable(op_timing_bench ../bench/op_timing.cpp)
  target_link_libraries(op_timing_bench PRIVATE perfdiff_worker)
  set_target_properties(op_timing_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endif()

add_subdirectory(gpu)
add_subdirectory(import)

perfdiff_tests(record_tests FOLDERS record USES perfdiff_record)

perfdiff_tests(store_tests FOLDERS store USES perfdiff_store SQLite::SQLite3)
