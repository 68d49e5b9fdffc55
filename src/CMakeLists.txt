# A file's name says how it is compiled: *_simd.c once for each instruction set, *_avx512.c and
# *_avx2_neon.c for the sets that they name, and the rest for the baseline.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(gpu/(cuda|opencl|metal)|jpeg/(turbo|nvidia))/[^/]*$")
find_package(Threads REQUIRED)

add_library(jet2k_internal INTERFACE)
target_include_directories(jet2k_internal INTERFACE . ../include)
target_compile_definitions(jet2k_internal INTERFACE _GNU_SOURCE)
# Floats give one answer everywhere only if every fused multiply-add is written out.
target_compile_options(jet2k_internal INTERFACE -ffp-contract=off -fno-math-errno)

set(instruction_sets portable)
option(JET2K_X86_KERNELS "On x86-64, build the AVX2 and AVX-512 kernels, which take most of the compile time" ON)
if(JET2K_X86_KERNELS AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
  target_compile_definitions(jet2k_internal INTERFACE JK_HAVE_X86)
  set(flags_avx2 -mavx2 -mfma -mbmi -mbmi2 -mlzcnt -mpopcnt -mmovbe -mtune=znver3)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512cd -mavx512vbmi
      -mavx512vbmi2 -mavx512bitalg -mavx512vpopcntdq -mgfni -mprefer-vector-width=512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|ARM64")
  list(APPEND instruction_sets neon)
  target_compile_definitions(jet2k_internal INTERFACE JK_HAVE_NEON)
  # Scheduling before registers are allocated makes GCC spill the lane coders' state.
  set(flags_neon $<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>)
endif()

foreach(isa baseline ${instruction_sets})
  set(own ${sources})
  if(isa STREQUAL baseline)
    list(FILTER own EXCLUDE REGEX "_(simd|avx512|avx2_neon)\\.c$")
  else()
    list(FILTER own INCLUDE REGEX "_(simd|${isa}|${isa}_neon)\\.c$")
  endif()
  if(own)
    string(TOUPPER ${isa} upper)
    add_library(jet2k_${isa} OBJECT ${own})
    target_link_libraries(jet2k_${isa} PRIVATE jet2k_internal)
    target_compile_options(jet2k_${isa} PRIVATE ${flags_${isa}})
    target_compile_definitions(jet2k_${isa} PRIVATE JK_ISA_${upper})
    list(APPEND objects $<TARGET_OBJECTS:jet2k_${isa}>)
  endif()
endforeach()

# At -O2, GCC leaves loops of unknown length scalar.
set_source_files_properties(jpeg/channels_simd.c PROPERTIES COMPILE_OPTIONS -ftree-vectorize)
# And those with conditions too, unless it may compute both sides.
set_source_files_properties(transform/colour_simd.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")

add_library(jet2k SHARED ${objects})
add_library(jet2k_static STATIC ${objects})
set_target_properties(jet2k PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(library jet2k jet2k_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME jet2k)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
  add_library(jet2k::${library} ALIAS ${library})
endforeach()

include(../cmake/Backends.cmake)
foreach(backend cuda opencl metal)
  string(TOUPPER ${backend} upper)
  if(JET2K_${upper})
    add_subdirectory(gpu/${backend})
  endif()
endforeach()

find_package(JPEG QUIET)
option(JET2K_JPEG "Read JPEG (needs libjpeg-turbo)" ${JPEG_FOUND})
if(JET2K_JPEG)
  find_package(JPEG REQUIRED)
  add_subdirectory(jpeg/turbo)
endif()

if(JET2K_JPEG AND JET2K_CUDA)
  find_path(JET2K_NVJPEG_HEADERS nvjpeg.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV JET2K_NVJPEG_HEADERS
            DOC "The folder of nvjpeg.h")
  if(JET2K_NVJPEG_HEADERS)
    add_subdirectory(jpeg/nvidia)
  endif()
endif()
