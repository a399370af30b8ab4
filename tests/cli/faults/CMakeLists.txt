find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(variables "MOCK_WORKER=$<TARGET_FILE:mock_worker>")
if(CUDAToolkit_FOUND)
  list(APPEND variables "ANNOTATED_PROGRAM=$<TARGET_FILE:annotated>")
endif()
foreach(suite
    test_disk.FileSizeLimit test_disk.FullTmpfs test_disk.Streams
    test_files.Caches test_files.Stores
    test_killed.Adapter test_killed.Bundled test_killed.Children
    test_versions.Documents test_versions.Fixtures
    test_workers.Broken test_workers.OutOfMemory)
  string(REGEX REPLACE "^test_" "Faults." name ${suite})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${variables}"
    ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:$<TARGET_FILE_DIR:perfdiff>"
    SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
