if(NOT CUDAToolkit_FOUND)
  perfdiff_tests(tracing_tests FOLDERS . USES perfdiff_gpu)
  return()
endif()

perfdiff_sources(mock_cupti_sources mock_cupti)
add_library(mock_cupti SHARED ${mock_cupti_sources})
set_target_properties(mock_cupti PROPERTIES
  OUTPUT_NAME cupti SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/mock_cupti")
target_link_libraries(mock_cupti PUBLIC perfdiff_settings perfdiff_cuda_headers)

# The rest trace the compiler's kernels.
if(NOT PERFDIFF_COMPILER)
  return()
endif()

perfdiff_tests(tracing_tests FOLDERS . toolkit USES perfdiff_worker perfdiff_mock_cuda mock_cupti)
# Nothing here calls the driver by name, and it must be loaded all the same.
target_link_options(tracing_tests PRIVATE LINKER:--no-as-needed)
target_compile_definitions(tracing_tests PRIVATE REAL_CUPTI="${CUDA_cupti_LIBRARY}")
