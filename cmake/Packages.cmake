# The .deb and the tarball. scripts/package makes them.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/PackageContents.cmake")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME "perfdiff-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The perfdiff maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tells why a machine-learning model got slower")
set(CPACK_PACKAGE_DESCRIPTION
  "It times two builds op by op, lines the ops up across fusions, names the
cause of a slowdown, and proves it by undoing it and measuring again.")
# Whatever the umask of whoever packs.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS python3)
if(PERFDIFF_GUI)
  # dpkg-shlibdeps cannot see these. With no index from fontconfig, a read-only home draws errors.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "fontconfig, fonts-dejavu-core, libgl1-mesa-dri")
endif()

include(CPack)
