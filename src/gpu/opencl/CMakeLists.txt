include(${PROJECT_SOURCE_DIR}/cmake/KernelSource.cmake)

jet2k_add_backend(opencl devices.c driver.c library.c program.c)
target_include_directories(jet2k_opencl SYSTEM PRIVATE ${JET2K_OPENCL_HEADERS})
jet2k_embed_kernel_source(jet2k_opencl jk_opencl_source kernels.cl)
