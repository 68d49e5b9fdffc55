# app/ is what every command needs, picture/ knows the picture formats, and commands/ joins them to the codec.
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(cli_libraries IMPORTED_TARGET libpng zlib libtiff-4 lcms2 jansson)
endif()
if(NOT cli_libraries_FOUND)
  message(FATAL_ERROR "The jet2k command needs pkg-config, libpng, libtiff, lcms2 and jansson. On Debian and Ubuntu:\n"
          "  apt install pkg-config libpng-dev libtiff-dev liblcms2-dev libjansson-dev\n"
          "To leave the command out, give cmake -DJET2K_CLI=OFF, or pip -C cmake.define.JET2K_CLI=OFF.")
endif()

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(jet2k_cli_parts OBJECT ${sources})
target_include_directories(jet2k_cli_parts PUBLIC .)
target_compile_definitions(jet2k_cli_parts PUBLIC _GNU_SOURCE)
target_link_libraries(jet2k_cli_parts PUBLIC jet2k::jet2k_static PkgConfig::cli_libraries Threads::Threads m)
add_executable(jet2k_cli main.c)
set_target_properties(jet2k_cli PROPERTIES OUTPUT_NAME jet2k)
target_link_libraries(jet2k_cli PRIVATE jet2k_cli_parts)
# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(picture/samples.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
install(TARGETS jet2k_cli)
