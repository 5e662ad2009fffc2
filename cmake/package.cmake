# `cpack` makes a .tar.gz of what is installed, and `cpack -G DEB` a Debian package.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_NAME rhodes)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_DESCRIPTION "A C++ library, a C library and a program.")
set(CPACK_PACKAGE_CONTACT "The Rhodes project")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

# Text models need a compiler, and programs that link the static library need the rest.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, pkg-config, libboost-dev, zlib1g-dev, libzip-dev, \
libarchive-dev, liblzf-dev, libmatio-dev, libmagic-dev, libutf8proc-dev, libpugixml-dev, \
libhdf5-dev, libcairo2-dev, fonts-dejavu-core")
if(RHODES_MPI)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libopenmpi-dev, openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION science)
include(CPack)
