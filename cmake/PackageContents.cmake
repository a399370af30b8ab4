# CPack reads this once for each package. The .deb depends on the libraries; the tarball holds them.

if(CPACK_GENERATOR STREQUAL "TGZ")
  list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_folder}" perfdiff libraries /)
endif()
