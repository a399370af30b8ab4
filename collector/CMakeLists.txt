
perfdiff_library(perfdiff_profile FOLDERS profile USES nlohmann_json::nlohmann_json)
perfdiff_library(perfdiff_config FOLDERS config USES perfdiff_model Boost::program_options)
perfdiff_library(perfdiff_store
  FOLDERS store
  USES perfdiff_profile perfdiff_model
  USES_PRIVATELY simdjson::simdjson SQLite::SQLite3 Threads::Threads ZLIB::ZLIB)
perfdiff_library(perfdiff_protocol FOLDERS protocol USES perfdiff_profile)
perfdiff_library(perfdiff_probes FOLDERS probes USES perfdiff_profile USES_PRIVATELY ${PFM_LIBRARY})

# It goes into a shared library too, so it uses the Profile's structs and none of their code.
if(CUDAToolkit_FOUND)
  perfdiff_library(perfdiff_gpu
    FOLDERS gpu gpu/toolkit
    USES_PRIVATELY perfdiff_cuda_headers perfdiff_loader ${CMAKE_DL_LIBS})
  target_include_directories(perfdiff_gpu SYSTEM PUBLIC
    "${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include")
else()
  perfdiff_library(perfdiff_gpu FOLDERS gpu gpu/no_toolkit)
endif()
set_target_properties(perfdiff_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)

perfdiff_library(perfdiff_measure
  FOLDERS measure
  USES perfdiff_profile perfdiff_config
  USES_PRIVATELY perfdiff_protocol perfdiff_import perfdiff_record)

file(GLOB adapters CONFIGURE_DEPENDS adapters/*.py)
add_custom_command(OUTPUT adapter_sources.cpp
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=adapter_sources.cpp
    -P "${CMAKE_CURRENT_SOURCE_DIR}/adapters/embed.cmake"
  DEPENDS adapters/embed.cmake ${adapters})
target_sources(perfdiff_measure PRIVATE adapter_sources.cpp)
set_source_files_properties(adapter_sources.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(PERFDIFF_COMPILER)
  perfdiff_library(perfdiff_worker
    FOLDERS worker
    USES perfdiff_compiler perfdiff_config perfdiff_gpu perfdiff_probes perfdiff_protocol)
  perfdiff_program(perfdiff-worker FOLDERS worker/main USES perfdiff_worker)
else()
  perfdiff_program(perfdiff-worker FOLDERS worker/no_compiler USES perfdiff_protocol)
endif()

perfdiff_library(perfdiff_trace FOLDERS trace USES perfdiff_profile)
perfdiff_library(perfdiff_import
  FOLDERS import import/*
  USES perfdiff_profile perfdiff_trace perfdiff_model
  USES_PRIVATELY perfdiff_gpu Boost::headers simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB)
perfdiff_library(perfdiff_journal FOLDERS journal)
set_target_properties(perfdiff_journal PROPERTIES POSITION_INDEPENDENT_CODE ON)
perfdiff_library(perfdiff_record
  FOLDERS record
  USES perfdiff_trace perfdiff_journal
  USES_PRIVATELY perfdiff_gpu perfdiff_probes)
if(CUDAToolkit_FOUND)
  add_subdirectory(inject)
endif()
