# jet2k(1) is made from the command's help, so the command must run on this machine.
find_program(JET2K_HELP2MAN help2man)
if(JET2K_CLI AND JET2K_HELP2MAN AND NOT CMAKE_CROSSCOMPILING)
  set(page ${PROJECT_BINARY_DIR}/jet2k.1)
  set(parts ${PROJECT_SOURCE_DIR}/cli/manual)
  add_custom_command(
    OUTPUT ${page}
    COMMAND ${CMAKE_COMMAND} -E env JET2K=$<TARGET_FILE:jet2k_cli>
            ${JET2K_HELP2MAN} --no-info --include ${parts}/extra.h2m --output ${page} ${parts}/whole-help
    DEPENDS jet2k_cli ${parts}/extra.h2m ${parts}/whole-help
    VERBATIM)
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
add_custom_target(manual ALL DEPENDS ${page}) # which may be nothing
