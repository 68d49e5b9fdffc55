# app/ is what every command needs, picture/ knows the picture formats, and commands/ joins them to the codec.
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(cli_libraries IMPORTED_TARGET libpng zlib jansson)
  pkg_check_modules(cli_loaded libisal libtiff-4 lcms2)
endif()
if(NOT cli_libraries_FOUND OR NOT cli_loaded_FOUND)
  message(FATAL_ERROR "The jet2k command needs pkg-config, libpng, ISA-L, libtiff, lcms2 and jansson. "
          "On Debian and Ubuntu:\n"
          "  apt install pkg-config libpng-dev libisal-dev libtiff-dev liblcms2-dev libjansson-dev\n"
          "To leave the command out, give cmake -DJET2K_CLI=OFF, or pip -C cmake.define.JET2K_CLI=OFF.")
endif()

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(jet2k_cli_parts OBJECT ${sources})
target_include_directories(jet2k_cli_parts PUBLIC .)
target_include_directories(jet2k_cli_parts SYSTEM PUBLIC ${cli_loaded_INCLUDE_DIRS})
target_compile_definitions(jet2k_cli_parts PUBLIC _GNU_SOURCE)
target_link_libraries(jet2k_cli_parts PUBLIC jet2k::jet2k_static PkgConfig::cli_libraries Threads::Threads m
                      ${CMAKE_DL_LIBS})
# These are loaded at run time (app/library.h), by the names that linking would have recorded.
foreach(name isal tiff lcms2)
  find_library(JET2K_${name}_LIBRARY ${name} HINTS ${cli_loaded_LIBRARY_DIRS} REQUIRED)
  file(REAL_PATH ${JET2K_${name}_LIBRARY} path)
  string(REGEX MATCH "lib${name}\\.so\\.[0-9]+" soname ${path})
  string(TOUPPER ${name} upper)
  target_compile_definitions(jet2k_cli_parts PUBLIC ${upper}_FILE="${soname}")
endforeach()
add_executable(jet2k_cli main.c)
set_target_properties(jet2k_cli PROPERTIES OUTPUT_NAME jet2k)
target_link_libraries(jet2k_cli PRIVATE jet2k_cli_parts)
# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(picture/samples.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
install(TARGETS jet2k_cli)
