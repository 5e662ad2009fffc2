# rhodes::file_libraries: what io/ reads and writes files with.
if(TARGET rhodes::file_libraries)
  return()
endif()
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(rhodes_files REQUIRED QUIET IMPORTED_TARGET zlib libzip pugixml hdf5>=1.10.7 cairo)
# Only the readers see the headers of these.
pkg_check_modules(rhodes_formats REQUIRED QUIET libarchive liblzf matio>=1.5.21
  libmagic>=5.40 libutf8proc)
find_library(RHODES_HDF5_HL hdf5_hl HINTS ${rhodes_files_LIBRARY_DIRS} REQUIRED)
add_library(rhodes::file_libraries INTERFACE IMPORTED)
target_link_libraries(rhodes::file_libraries INTERFACE
  ${rhodes_formats_LINK_LIBRARIES} ${RHODES_HDF5_HL} PkgConfig::rhodes_files Threads::Threads)
