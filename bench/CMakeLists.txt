# What the benchmark shares with the GPU check.
set(common bench.c file.c picture.c race.c)
add_library(jet2k_bench_common OBJECT EXCLUDE_FROM_ALL ${common})
target_include_directories(jet2k_bench_common PUBLIC .)
target_compile_definitions(jet2k_bench_common PUBLIC _GNU_SOURCE)
target_link_libraries(jet2k_bench_common PUBLIC jet2k_static pthread m)
if(JET2K_CUDA)
  add_subdirectory(gpu)
endif()
if(NOT JET2K_BENCH)
  return()
endif()

enable_language(CXX)
set(JET2K_PEERS "" CACHE PATH "A prefix with OpenJPEG and OpenJPH; empty for the system's")
set(JET2K_BENCH_INPUTS ${PROJECT_SOURCE_DIR}/build/bench-inputs CACHE PATH "Where make_inputs.py writes")

# The prefix is only a hint for these four, so that its other libraries never reach the command line.
find_path(openjpeg_headers openjpeg.h HINTS ${JET2K_PEERS}/include PATH_SUFFIXES openjpeg-2.5 NO_CACHE REQUIRED)
find_path(openjph_headers openjph/ojph_version.h HINTS ${JET2K_PEERS}/include NO_CACHE REQUIRED)
find_library(openjpeg_library openjp2 HINTS ${JET2K_PEERS}/lib NO_CACHE REQUIRED)
find_library(openjph_library openjph HINTS ${JET2K_PEERS}/lib NO_CACHE REQUIRED)

set(peers pack.c peer_openjpeg.c peer_openjph.cpp)
add_library(jet2k_bench_peers OBJECT EXCLUDE_FROM_ALL ${peers})
set_source_files_properties(pack.c PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
target_include_directories(jet2k_bench_peers SYSTEM PRIVATE ${openjpeg_headers} ${openjph_headers})
target_link_libraries(jet2k_bench_peers PUBLIC jet2k_bench_common ${openjph_library})

find_package(JPEG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources ${common} ${peers})
add_executable(jet2k_bench EXCLUDE_FROM_ALL ${sources})
target_compile_definitions(jet2k_bench PRIVATE INPUTS_PATH="${JET2K_BENCH_INPUTS}"
                           CLI_PATH="${PROJECT_BINARY_DIR}/cli/jet2k")
target_link_libraries(jet2k_bench PRIVATE jet2k_bench_common jet2k_bench_peers ${openjpeg_library} JPEG::JPEG)
# A peer's prefix brings its own, newer C++ runtime, which is found when the program starts.
target_link_options(jet2k_bench PRIVATE LINKER:--allow-shlib-undefined)

# Two libraries cannot both be libopenjp2.so.7 in one process, so the second module has the drop-in inside.
function(add_jobs_module name openjpeg)
  add_library(${name} MODULE EXCLUDE_FROM_ALL sweep/jobs.c)
  target_link_libraries(${name} PRIVATE ${openjpeg} jet2k_bench_common jet2k_bench_peers)
endfunction()
add_jobs_module(jobs ${openjpeg_library})
if(JET2K_OPENJPEG)
  add_jobs_module(dropin_jobs $<TARGET_OBJECTS:jet2k_openjpeg>)
  add_dependencies(dropin_jobs jet2k_openjpeg)
endif()
