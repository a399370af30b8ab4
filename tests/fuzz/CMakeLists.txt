# Each folder with a CMakeLists.txt is one target, and its inputs/ holds the seeds and past finds.
# With no libFuzzer, the target is a test that replays those.

add_library(fuzz_replay STATIC replay/main.cpp)
target_link_libraries(fuzz_replay PUBLIC perfdiff_settings)

# perfdiff_fuzzer(target...), where the arguments are what it uses
function(perfdiff_fuzzer)
  if(perfdiff_compiler IN_LIST ARGN AND NOT PERFDIFF_COMPILER)
    return()
  endif()
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  perfdiff_program(fuzz_${name} FOLDERS . USES ${ARGN})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  if(PERFDIFF_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_compile_options(fuzz_${name} PRIVATE -O0)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
    add_test(NAME FuzzInputs.${name} COMMAND fuzz_${name} "${CMAKE_CURRENT_SOURCE_DIR}/inputs")
  endif()
endfunction()

file(GLOB targets CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(target IN LISTS targets)
  cmake_path(GET target PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
