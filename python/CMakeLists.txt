# native/ is the extension module, and jet2k/ the package around it.
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(jet2k_python MODULE ${sources})
target_compile_definitions(jet2k_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(jet2k_python PRIVATE jet2k::jet2k_static)
set_target_properties(jet2k_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY jet2k)
if(NOT APPLE)
  # Another copy of the library may be in the process.
  target_link_options(jet2k_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  add_custom_target(jet2k_wheel DEPENDS jet2k_python)
  install(TARGETS jet2k_python DESTINATION jet2k COMPONENT wheel)
  if(JET2K_CLI)
    add_dependencies(jet2k_wheel jet2k_cli)
    install(TARGETS jet2k_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
  endif()
else()
  # With this folder of the build in PYTHONPATH, the package imports as it is being edited.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} jet2k/*.py)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/jet2k)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
  endforeach()

  add_library(python_baseline MODULE EXCLUDE_FROM_ALL ../bench/python_baseline.c)
  target_link_libraries(python_baseline PRIVATE jet2k::jet2k_static)
endif()
