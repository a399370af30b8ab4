find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# perfdiff_tests(NAME FOLDERS dir... [USES target...])
function(perfdiff_tests name)
  perfdiff_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock_main)
  # The tests' own code is not worth optimizing, and it is most of the build.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

add_subdirectory(compiler_core/model)
add_subdirectory(compiler_core/model/zoo)
add_subdirectory(compiler_core)
add_subdirectory(collector)
add_subdirectory(analyzer)
add_subdirectory(rules)
add_subdirectory(cli)
