# Defines jet2k::jet2k (shared) and jet2k::jet2k_static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/jet2k-targets.cmake)
