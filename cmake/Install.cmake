include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/Manual.cmake)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jet2k)
install(TARGETS jet2k jet2k_static EXPORT jet2k INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/jet2k.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT jet2k NAMESPACE jet2k:: FILE jet2k-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(jet2k-config-version.cmake COMPATIBILITY SameMajorVersion)
configure_file(cmake/jet2k-config.cmake.in jet2k-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/jet2k-config.cmake ${PROJECT_BINARY_DIR}/jet2k-config-version.cmake
        DESTINATION ${package_folder})

# Paths are relative to the installed files, so `cmake --install --prefix` and moved trees both work.
file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(frameworks "")
if(JET2K_METAL)
  set(frameworks " -framework Foundation") # Metal itself is loaded at run time
endif()
if(JET2K_JPEG)
  set(jpeg_flag -ljpeg)
endif()
configure_file(cmake/jet2k.pc.in jet2k.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/jet2k.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
