set(variables
  "BUILD_FOLDER=set:${PROJECT_BINARY_DIR}"
  "HAS_COMPILER=set:$<BOOL:${PERFDIFF_COMPILER}>"
  "HAS_GUI=set:$<BOOL:${PERFDIFF_GUI}>"
  "HAS_CUDA=set:$<BOOL:${CUDAToolkit_FOUND}>")
foreach(suite
    test_packages.CmakeInstall test_packages.Deb test_packages.Tarball
    test_manual.Help test_manual.ManPages test_manual.Bash test_manual.Fish test_manual.Zsh
    test_parts.Parts)
  string(REGEX REPLACE "^test_[a-z]+" "Install" name ${suite})
  # Installing writes a manifest into the build folder.
  perfdiff_python_test(${name} ${suite} ENVIRONMENT ${variables} PROPERTIES RESOURCE_LOCK install)
endforeach()
