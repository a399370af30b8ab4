set(variables "MOCK_WORKER=set:$<TARGET_FILE:mock_worker>")
if(CUDAToolkit_FOUND)
  list(APPEND variables "ANNOTATED_PROGRAM=set:$<TARGET_FILE:annotated>")
endif()
foreach(suite
    test_disk.FileSizeLimit test_disk.FullTmpfs test_disk.Streams
    test_files.Caches test_files.Stores
    test_killed.Adapter test_killed.Bundled test_killed.Children
    test_versions.Documents test_versions.Fixtures
    test_workers.Broken test_workers.OutOfMemory)
  string(REGEX REPLACE "^test_" "Faults." name ${suite})
  perfdiff_python_test(${name} ${suite} ENVIRONMENT ${variables})
endforeach()
