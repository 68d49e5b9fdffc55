# The shipped objects, linked again with their calls diverted.
add_library(faults OBJECT fault.c heap.c pool.c system.c)
target_link_libraries(faults PUBLIC jet2k_static jet2k_internal Threads::Threads m)
# malloc is called before a sanitizer has started.
set_source_files_properties(fault.c heap.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_compile_definitions(faults PUBLIC UNDER_ASAN)
endif()
foreach(name jk_allocate jk_scratch jk_arena_grow jk_array_grow jk_spool_init
             pthread_create open mkostemp pread pwrite rename renameat2 fopen fdopen)
  target_link_options(faults INTERFACE LINKER:--wrap=${name})
endforeach()

add_library(faults_sweep OBJECT sweep.c)
target_link_libraries(faults_sweep PUBLIC faults PkgConfig::cmocka ${CMAKE_DL_LIBS})
if(TARGET standin)
  target_compile_definitions(faults_sweep PRIVATE STANDIN_PATH="$<TARGET_FILE:standin>")
endif()

foreach(name encoding reading)
  add_executable(faults_${name} ${name}.c)
  target_link_libraries(faults_${name} PRIVATE faults faults_sweep)
endforeach()
add_test(NAME faults_encoding COMMAND faults_encoding)

if(JET2K_CLI)
  add_executable(faults_command command.c $<TARGET_OBJECTS:jet2k_cli>)
  target_link_libraries(faults_command PRIVATE faults jet2k_cli_parts)
  target_link_options(faults_command PRIVATE LINKER:--wrap=main)
endif()

if(JET2K_OPENJPEG)
  add_executable(faults_dropin dropin.c $<TARGET_OBJECTS:jet2k_openjpeg>)
  target_include_directories(faults_dropin SYSTEM PRIVATE ${openjpeg_INCLUDE_DIRS})
  target_link_libraries(faults_dropin PRIVATE faults faults_sweep)
  add_test(NAME faults_dropin COMMAND faults_dropin)
endif()
