find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# perfdiff_tests(NAME FOLDERS dir... [USES target...])
function(perfdiff_tests name)
  perfdiff_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock_main)
  # The tests' own code is not worth optimizing, and it is most of the build.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# perfdiff_python_test(NAME SUITE [ENVIRONMENT modification...] [PROPERTIES property value...])
# A unittest suite of the calling folder, with perfdiff on its PATH.
function(perfdiff_python_test name suite)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "ENVIRONMENT;PROPERTIES")
  list(APPEND test_ENVIRONMENT "PATH=path_list_prepend:$<TARGET_FILE_DIR:perfdiff>")
  # With no bytecode kept, each launch of PyTorch would spend seconds compiling it.
  list(APPEND test_ENVIRONMENT "PYTHONDONTWRITEBYTECODE=unset:")
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
    list(APPEND test_ENVIRONMENT "PERFDIFF_SANITIZED=set:1")
  endif()
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest --verbose ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${test_ENVIRONMENT}"
    SKIP_REGULAR_EXPRESSION "OK \\(skipped=" ${test_PROPERTIES})
endfunction()

add_subdirectory(compiler_core/model)
add_subdirectory(compiler_core/model/zoo)
if(PERFDIFF_COMPILER)
  add_subdirectory(compiler_core)
  add_subdirectory(docs)
endif()
add_subdirectory(collector)
add_subdirectory(analyzer)
add_subdirectory(rules)
add_subdirectory(cli)
add_subdirectory(fuzz)
add_subdirectory(gpu_check)
add_subdirectory(install)
add_subdirectory(runtimes)
add_subdirectory(threads)
if(PERFDIFF_GUI)
  add_subdirectory(gui)
endif()
