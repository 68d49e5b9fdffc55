cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(JET2K_SOURCE)
  add_subdirectory(${JET2K_SOURCE} jet2k)
else()
  find_package(jet2k 0.1 REQUIRED)
endif()

add_executable(decode_shared decode.c)
target_link_libraries(decode_shared PRIVATE jet2k::jet2k)
add_executable(decode_static decode.c)
target_link_libraries(decode_static PRIVATE jet2k::jet2k_static)
