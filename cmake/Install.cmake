# What `cmake --install` and the packages carry. docs/install.md has the table.

include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME perfdiff)

# The link is relative, so that the tree can be moved.
function(perfdiff_install_link link target)
  cmake_path(GET link PARENT_PATH folder)
  cmake_path(GET link FILENAME name)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE from)
  cmake_path(ABSOLUTE_PATH target BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  cmake_path(RELATIVE_PATH target BASE_DIRECTORY "${from}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
  file(CREATE_LINK "${target}" "${PROJECT_BINARY_DIR}/links/${name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/links/${name}" DESTINATION "${folder}")
endfunction()

# Each program looks for the others beside its own file, as in build/bin.
set(program_folder "${CMAKE_INSTALL_LIBEXECDIR}/perfdiff")
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET linked DESTINATION "${program_folder}")
foreach(program IN LISTS programs)
  perfdiff_install_link("${CMAKE_INSTALL_BINDIR}/${program}" "${program_folder}/${program}")
endforeach()
if(TARGET perfdiff_inject)
  install(TARGETS perfdiff_inject DESTINATION "${program_folder}")
endif()

# Only the tarball takes these. The rest must be the host's own: what goes with its loader, its
# graphics driver and its fonts. A path that is set at link time needs no room to be rewritten in,
# which the loader would read as the current folder.
set_target_properties(${programs} PROPERTIES
  INSTALL_RPATH "$ORIGIN/lib" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(RUNTIME_DEPENDENCY_SET linked DESTINATION "${program_folder}/lib"
  COMPONENT libraries EXCLUDE_FROM_ALL
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc..|z)[.]"
    "^lib(OpenGL|EGL|X11|fontconfig|freetype)[.]")

set(data_folder "${CMAKE_INSTALL_DATADIR}/perfdiff")
install(DIRECTORY collector/adapters DESTINATION "${data_folder}"
  FILES_MATCHING PATTERN "*.py" PATTERN __pycache__ EXCLUDE)
# Not among the docs, which container images leave out.
install(DIRECTORY examples DESTINATION "${data_folder}"
  REGEX "/(__pycache__|perfdiff[.]db[^/]*|[^/]*[.]onnx)$" EXCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
perfdiff_install_link("${CMAKE_INSTALL_DOCDIR}/examples" "${data_folder}/examples")

# The notices of what is linked in, or carried in the tarball, where Debian keeps them.
foreach(package boost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR} fmt glfw3 imgui onnx pfm4 protobuf
    simdjson sqlite3 stb zstd)
  list(APPEND noticed lib${package}-dev)
endforeach()
foreach(package ${noticed} llvm-19-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${package}/copyright
    DESTINATION "${CMAKE_INSTALL_DOCDIR}/notices" RENAME ${package} OPTIONAL)
endforeach()

set(manual "${PROJECT_BINARY_DIR}/manual")
set(share "${CMAKE_INSTALL_DATADIR}")
install(DIRECTORY "${manual}/" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" FILES_MATCHING PATTERN "*.1")
install(FILES "${manual}/perfdiff.bash" DESTINATION "${share}/bash-completion/completions" RENAME perfdiff)
install(FILES "${manual}/perfdiff.fish" DESTINATION "${share}/fish/vendor_completions.d")
install(FILES "${manual}/perfdiff.zsh" DESTINATION "${share}/zsh/site-functions" RENAME _perfdiff)
# Under /usr, Debian's zsh looks only here.
perfdiff_install_link("${share}/zsh/vendor-completions/_perfdiff" "${share}/zsh/site-functions/_perfdiff")
