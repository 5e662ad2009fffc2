include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rhodes)

install(TARGETS rhodes_program)
install(TARGETS rhodes rhodes_io rhodes_all rhodes_c EXPORT rhodes-targets)
if(RHODES_MPI)
  install(TARGETS rhodes_mpi EXPORT rhodes-targets)
endif()
install(FILES c/rhodes.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
set(public_folders ${rhodes_folders})
list(REMOVE_ITEM public_folders run)
install(DIRECTORY ${public_folders} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/rhodes
        FILES_MATCHING PATTERN *.hpp PATTERN *.cuh)
install(FILES ${rhodes_top_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/rhodes)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN CMakeLists.txt EXCLUDE)
install(EXPORT rhodes-targets NAMESPACE rhodes:: DESTINATION ${package_dir})

configure_package_config_file(cmake/rhodes-config.cmake.in rhodes-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(rhodes-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/cuda20.cmake cmake/file_libraries.cmake ${PROJECT_BINARY_DIR}/rhodes-config.cmake
              ${PROJECT_BINARY_DIR}/rhodes-config-version.cmake DESTINATION ${package_dir})
