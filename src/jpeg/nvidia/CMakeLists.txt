jet2k_add_backend(nvjpeg jobs.c known_answers.c library.c pool.c requests.c session.c)
target_include_directories(jet2k_nvjpeg SYSTEM PRIVATE ${JET2K_NVJPEG_HEADERS} ${CUDAToolkit_INCLUDE_DIRS})
