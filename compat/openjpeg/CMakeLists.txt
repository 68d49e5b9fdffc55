# The folder that this is installed in is on no search path, so a program gets it only by LD_LIBRARY_PATH.
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(openjpeg REQUIRED libopenjp2>=2.5)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(jet2k_openjpeg SHARED ${sources})
set_target_properties(jet2k_openjpeg PROPERTIES OUTPUT_NAME openjp2 SOVERSION 7)
target_include_directories(jet2k_openjpeg SYSTEM PUBLIC ${openjpeg_INCLUDE_DIRS})
target_compile_definitions(jet2k_openjpeg PRIVATE _GNU_SOURCE OPENJPEG_VERSION="${openjpeg_VERSION}")
target_link_libraries(jet2k_openjpeg PRIVATE jet2k::jet2k_static Threads::Threads m)
# It is never unloaded, since its threads outlive the codecs.
target_link_options(jet2k_openjpeg PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
if(JET2K_INSTALL)
  install(TARGETS jet2k_openjpeg LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/jet2k/openjpeg NAMELINK_SKIP)
endif()
