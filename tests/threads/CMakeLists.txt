# The code that threads share is compiled again here, under ThreadSanitizer. A race fails the test.

add_library(thread_sanitizer INTERFACE)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")  # it does not mix with the others
  target_compile_options(thread_sanitizer INTERFACE -fsanitize=thread -g1)
  target_link_options(thread_sanitizer INTERFACE -fsanitize=thread)
endif()

perfdiff_program(thread_pool_tests FOLDERS pool USES thread_sanitizer GTest::gmock_main)
target_sources(thread_pool_tests PRIVATE ../../compiler_core/runtime/thread_pool.cpp)
set_target_properties(thread_pool_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
# GCC 12's runtime cannot start under the address randomization of recent kernels.
add_test(NAME Threads.Pool COMMAND setarch --addr-no-randomize $<TARGET_FILE:thread_pool_tests>)

if(NOT TARGET perfdiff_inject)
  return()
endif()

get_target_property(inject_sources perfdiff_inject SOURCES)
get_target_property(journal_sources perfdiff_journal SOURCES)
add_library(watched_inject MODULE ${inject_sources} ${journal_sources})
target_include_directories(watched_inject SYSTEM PRIVATE
  $<TARGET_PROPERTY:perfdiff_gpu,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
target_link_libraries(watched_inject PRIVATE thread_sanitizer perfdiff_settings perfdiff_cuda_headers)
target_link_options(watched_inject PRIVATE LINKER:-z,nodelete)

perfdiff_program(crowd FOLDERS crowd USES thread_sanitizer mock_cupti perfdiff_gpu)
set_target_properties(crowd PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")

perfdiff_tests(injection_tests FOLDERS . USES nlohmann_json::nlohmann_json)
target_sources(injection_tests PRIVATE ../cli/program.cpp)
add_dependencies(injection_tests perfdiff crowd watched_inject)
target_compile_definitions(injection_tests PRIVATE PERFDIFF_PROGRAM="$<TARGET_FILE:perfdiff>"
  CROWD_PROGRAM="$<TARGET_FILE:crowd>" WATCHED_LIBRARY="$<TARGET_FILE:watched_inject>")
