# The GPU back ends. Each is a folder of src/gpu with its own CMakeLists.txt, which calls the functions below.
find_package(CUDAToolkit 12 QUIET)
find_path(JET2K_OPENCL_HEADERS NAMES CL/cl.h OpenCL/cl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(JET2K_OPENCL_HEADERS)
  set(opencl_found ON)
endif()
option(JET2K_CUDA "Build the CUDA back end (needs nvcc)" ${CUDAToolkit_FOUND})
option(JET2K_OPENCL "Build the OpenCL back end (needs the OpenCL headers)" ${opencl_found})
option(JET2K_METAL "Build the Metal back end (needs macOS)" ${APPLE})

# Makes the object library jet2k_NAME of the remaining arguments part of the codec, and defines JK_HAVE_NAME.
function(jet2k_add_backend name)
  string(TOUPPER ${name} upper)
  add_library(jet2k_${name} OBJECT ${ARGN})
  target_link_libraries(jet2k_${name} PRIVATE jet2k_internal)
  target_compile_definitions(jet2k_${name} PRIVATE JK_ISA_BASELINE)
  target_compile_definitions(jet2k_internal INTERFACE JK_HAVE_${upper})
  target_sources(jet2k PRIVATE $<TARGET_OBJECTS:jet2k_${name}>)
  target_sources(jet2k_static PRIVATE $<TARGET_OBJECTS:jet2k_${name}>)
endfunction()

# Gives `target` the bytes of `file`, and a zero after them, as `extern const char symbol[]`. If a custom
# command of the same folder makes the file, its DEPFILE tracks the headers.
function(jet2k_embed target symbol file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.c.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  target_sources(${target} PRIVATE ${source} ${file})
  set_source_files_properties(${file} PROPERTIES HEADER_FILE_ONLY ON)
endfunction()
