# app/ is what every command needs, picture/ knows the picture formats, and commands/ joins them to the codec.
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(cli_libraries IMPORTED_TARGET libpng zlib libisal lcms2 jansson)
  pkg_check_modules(tiff libtiff-4)
endif()
if(NOT cli_libraries_FOUND OR NOT tiff_FOUND)
  message(FATAL_ERROR "The jet2k command needs pkg-config, libpng, ISA-L, libtiff, lcms2 and jansson. "
          "On Debian and Ubuntu:\n"
          "  apt install pkg-config libpng-dev libisal-dev libtiff-dev liblcms2-dev libjansson-dev\n"
          "To leave the command out, give cmake -DJET2K_CLI=OFF, or pip -C cmake.define.JET2K_CLI=OFF.")
endif()

# libtiff is loaded at run time, by the name that linking would have recorded.
list(GET tiff_LINK_LIBRARIES 0 tiff_path)
file(REAL_PATH ${tiff_path} tiff_path)
string(REGEX MATCH "libtiff\\.so\\.[0-9]+" tiff_name ${tiff_path})

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(jet2k_cli_parts OBJECT ${sources})
target_include_directories(jet2k_cli_parts PUBLIC .)
target_include_directories(jet2k_cli_parts SYSTEM PUBLIC ${tiff_INCLUDE_DIRS})
target_compile_definitions(jet2k_cli_parts PUBLIC _GNU_SOURCE LIBTIFF_NAME="${tiff_name}")
target_link_libraries(jet2k_cli_parts PUBLIC jet2k::jet2k_static PkgConfig::cli_libraries Threads::Threads m
                      ${CMAKE_DL_LIBS})
add_executable(jet2k_cli main.c)
set_target_properties(jet2k_cli PROPERTIES OUTPUT_NAME jet2k)
target_link_libraries(jet2k_cli PRIVATE jet2k_cli_parts)
# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(picture/samples.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
install(TARGETS jet2k_cli)
