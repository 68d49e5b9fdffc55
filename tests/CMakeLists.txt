# Each file in kernels/ and api/ is one cmocka program; support/ holds what they share.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support OBJECT ${support})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC jet2k_static jet2k_internal PkgConfig::cmocka)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_support PUBLIC EMULATED)
endif()

if(JET2K_CUDA AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  add_subdirectory(standin)
  target_compile_definitions(test_support PUBLIC STANDIN_PATH="$<TARGET_FILE:standin>")
endif()

if(JET2K_OPENCL AND NOT APPLE)
  get_target_property(objects jet2k SOURCES)
  get_target_property(libraries jet2k LINK_LIBRARIES)
  add_library(jet2k_for_oclgrind SHARED gpu_checks/no_known_answers.c "$<FILTER:${objects},EXCLUDE,/api/known_answers>")
  target_link_libraries(jet2k_for_oclgrind PRIVATE jet2k_internal ${libraries})
endif()

# Linked to OpenJPEG itself, as the drop-in's users are.
if(JET2K_OPENJPEG)
  pkg_check_modules(openjpeg REQUIRED IMPORTED_TARGET libopenjp2)
  add_executable(openjpeg_steps dropin/steps.c)
  target_link_libraries(openjpeg_steps PRIVATE PkgConfig::openjpeg Threads::Threads)
  # vips hangs if AddressSanitizer first starts inside another library's call to newlocale.
  if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
    target_link_options(jet2k_openjpeg PRIVATE LINKER:-z,initfirst)
  endif()
endif()

if(JET2K_CLI)
  add_executable(cli_deflater cli/deflater.c)
  target_link_libraries(cli_deflater PRIVATE jet2k_cli_parts PkgConfig::cmocka)
  add_test(NAME cli_deflater COMMAND cli_deflater)
endif()

add_subdirectory(races)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(faults)
endif()

add_executable(answers arm/answers.c)
target_include_directories(answers PRIVATE support)
target_link_libraries(answers PRIVATE jet2k_static jet2k_internal)

add_custom_target(cpu_kernels)
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kernels/*.c api/*.c)
foreach(source ${programs})
  string(REGEX REPLACE "(.*)/(.*)\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  if(name MATCHES "^kernels_" AND NOT name MATCHES "_(gpu|drivers)")
    set_tests_properties(${name} PROPERTIES LABELS cpu_kernels)
    add_dependencies(cpu_kernels ${name})
  endif()
endforeach()
if(TARGET standin_nvjpeg)
  target_compile_definitions(api_cancel PRIVATE STANDIN_NVJPEG_PATH="$<TARGET_FILE:standin_nvjpeg>")
endif()
set_tests_properties(kernels_drivers kernels_gpu_classic_encode kernels_gpu_ht_encode kernels_gpu_packets
                     kernels_gpu_rate PROPERTIES SKIP_RETURN_CODE 77)
