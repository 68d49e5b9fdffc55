find_package(CUDAToolkit 12 REQUIRED)

# Code for one architecture also runs on the later ones of its decade, and PTX covers the rest.
set(architectures $ENV{JET2K_CUDA_ARCHITECTURES})
if(NOT architectures)
  set(architectures 75 80 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100 120)
  endif()
endif()
set(JET2K_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "The compute capabilities to compile for, rising")

# The source differs only between 75 and the rest, so the later ones share their PTX and its compile time.
set(virtual 0)
foreach(architecture ${JET2K_CUDA_ARCHITECTURES})
  if(virtual LESS 80)
    set(virtual ${architecture})
  endif()
  list(APPEND flags -gencode=arch=compute_${virtual},code=sm_${architecture})
endforeach()
list(APPEND flags -gencode=arch=compute_${virtual},code=compute_${virtual})
if(CMAKE_C_FLAGS MATCHES "-Werror( |$)")
  list(APPEND flags --Werror=all-warnings -Xptxas=--warning-as-error)
endif()

# What --keep leaves, the tests read.
set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
set(kernels ${PROJECT_SOURCE_DIR}/src/gpu/kernels/all.h)
add_custom_command(
  OUTPUT ${fatbin}
  COMMAND ${CMAKE_COMMAND} -E rm -rf kept
  COMMAND ${CMAKE_COMMAND} -E make_directory kept
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -x cu ${flags} -fmad=false -Xptxas=-warn-spills
          -Xfatbin=-compress-all --threads 0 --keep --keep-dir kept -I${PROJECT_SOURCE_DIR}/src
          -include ${CMAKE_CURRENT_SOURCE_DIR}/prelude.h -MD -MF ${fatbin}.d ${kernels} -o ${fatbin}
  DEPENDS ${kernels}
  DEPFILE ${fatbin}.d
  COMMENT "Compiling the CUDA kernels"
  VERBATIM)

jet2k_add_backend(cuda api.c driver.c queue.c)
jet2k_embed(jet2k_cuda jk_cuda_fatbin ${fatbin})
target_include_directories(jet2k_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
