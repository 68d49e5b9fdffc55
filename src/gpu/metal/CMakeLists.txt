include(${PROJECT_SOURCE_DIR}/cmake/KernelSource.cmake)

# The C compiler takes the .m files. Metal itself is loaded at run time.
jet2k_add_backend(metal devices.m driver.m)
foreach(library jet2k jet2k_static)
  target_link_libraries(${library} PRIVATE "-framework Foundation")
endforeach()
jet2k_embed_kernel_source(jet2k_metal jk_metal_source kernels.metal)
