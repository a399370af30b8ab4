find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(variables
  "PATH=path_list_prepend:$<TARGET_FILE_DIR:perfdiff>"
  "BUILD_FOLDER=set:${PROJECT_BINARY_DIR}"
  "HAS_COMPILER=set:$<BOOL:${PERFDIFF_COMPILER}>"
  "HAS_GUI=set:$<BOOL:${PERFDIFF_GUI}>"
  "HAS_CUDA=set:$<BOOL:${CUDAToolkit_FOUND}>")
foreach(suite
    test_packages.CmakeInstall test_packages.Deb test_packages.Tarball
    test_manual.Help test_manual.ManPages test_manual.Bash test_manual.Fish test_manual.Zsh
    test_parts.Parts)
  string(REGEX REPLACE "^test_[a-z]+" "Install" name ${suite})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  # Installing writes a manifest into the build folder.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${variables}"
    SKIP_REGULAR_EXPRESSION "OK \\(skipped=" RESOURCE_LOCK install)
endforeach()
