cmake_minimum_required(VERSION 3.25)
project(perfdiff VERSION 0.1.0 LANGUAGES C CXX)

option(PERFDIFF_BUILD_TESTS "Build the tests and benchmarks" ON)
option(PERFDIFF_COMPILER "Build the bundled compiler, which needs LLVM" ON)
option(PERFDIFF_GUI "Build perfdiff-gui" ON)
set(PERFDIFF_CUDA AUTO CACHE STRING
  "Build what needs the CUDA toolkit's headers: ON, OFF, or AUTO for if there is a toolkit")
option(PERFDIFF_FUZZ "Link the fuzz targets with libFuzzer; needs Clang" OFF)
option(PERFDIFF_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(compiler_core)
add_subdirectory(collector)
add_subdirectory(analyzer)
add_subdirectory(rules)
add_subdirectory(cli)

set(programs perfdiff perfdiff-worker)
if(PERFDIFF_GUI)
  add_subdirectory(gui)
  list(APPEND programs perfdiff-gui)
endif()
# All that is installed.
add_custom_target(programs)
add_dependencies(programs ${programs} manual)

include(cmake/Install.cmake)
include(cmake/Packages.cmake)

if(PERFDIFF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
