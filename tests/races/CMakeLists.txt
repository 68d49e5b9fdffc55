# One cmocka program. The `races` preset builds it, and nothing else, under ThreadSanitizer.
add_executable(races main.c crowd.c pool.c calls.c contexts.c images.c)
target_link_libraries(races PRIVATE jet2k_static jet2k_internal PkgConfig::cmocka Threads::Threads)
if(CMAKE_BUILD_TYPE STREQUAL Races)
  target_link_options(races PRIVATE LINKER:--wrap=jk_lock,--wrap=jk_unlock)
endif()
if(JET2K_OPENJPEG)
  target_sources(races PRIVATE dropin.c)
  target_compile_definitions(races PRIVATE HAVE_DROPIN)
  target_link_libraries(races PRIVATE jet2k_openjpeg)
endif()
add_test(NAME races COMMAND races)
set_tests_properties(races PROPERTIES TIMEOUT 600) # a deadlock must fail
