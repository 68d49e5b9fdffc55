add_executable(jet2k_gpu_check EXCLUDE_FROM_ALL
  batch.c coded.c compare.c decoding.c encoding.c jpeg.c main.c mirror.c rows.c scenes.c timing.c)
target_link_libraries(jet2k_gpu_check PRIVATE jet2k_bench_common jet2k_internal)
if(JET2K_NVJPEG2K)
  target_sources(jet2k_gpu_check PRIVATE peer_decoding.c peer_encoding.c peer_nvjpeg2k.c)
  target_compile_definitions(jet2k_gpu_check PRIVATE HAVE_NVJPEG2K)
  find_package(CUDAToolkit REQUIRED)
  target_include_directories(jet2k_gpu_check SYSTEM PRIVATE ${JET2K_NVJPEG2K}/include ${CUDAToolkit_INCLUDE_DIRS})
endif()
