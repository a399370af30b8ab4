perfdiff_library(perfdiff_model
  FOLDERS model model/onnx model/interpreter model/zoo
  USES_PRIVATELY onnx_proto protobuf::libprotobuf)

perfdiff_library(perfdiff_loader FOLDERS loader USES_PRIVATELY ${CMAKE_DL_LIBS})
set_target_properties(perfdiff_loader PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(NOT PERFDIFF_COMPILER)
  return()
endif()

# Each part that needs NVIDIA's headers has a twin, which says that they were missing.
set(driver_folder cuda/without_toolkit)
set(cudnn_folder libraries/no_cudnn)
set(cublas_folder libraries/no_cublas)
if(CUDAToolkit_FOUND)
  set(driver_folder cuda/with_toolkit)
  set(cuda_headers perfdiff_cuda_headers)
  # No cuDNN before 9 has this header.
  find_path(PERFDIFF_CUDNN_HEADERS cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  if(PERFDIFF_CUDNN_HEADERS)
    set(cudnn_folder libraries/cudnn)
    target_include_directories(perfdiff_cuda_headers SYSTEM INTERFACE "${PERFDIFF_CUDNN_HEADERS}")
  endif()
  find_path(PERFDIFF_CUBLAS_HEADERS cublas_v2.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
  if(PERFDIFF_CUBLAS_HEADERS)
    set(cublas_folder libraries/cublas)
  endif()
endif()

perfdiff_library(perfdiff_compiler
  FOLDERS . passes quantize select tune kernels kernels/gpu loop codegen runtime
    cuda ${driver_folder} libraries ${cudnn_folder} ${cublas_folder}
  USES perfdiff_model Threads::Threads
  USES_PRIVATELY perfdiff_llvm perfdiff_loader ${cuda_headers} nlohmann_json::nlohmann_json)
