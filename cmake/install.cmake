include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ndfuse)
install(TARGETS ndfuse EXPORT ndfuse-targets COMPONENT library)
install(DIRECTORY include/ TYPE INCLUDE COMPONENT library)
install(FILES LICENSE TYPE DOC COMPONENT library)
install(EXPORT ndfuse-targets NAMESPACE ndfuse:: FILE ndfuse-config.cmake DESTINATION ${package_dir}
        COMPONENT library)
write_basic_package_version_file(ndfuse-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ndfuse-config-version.cmake DESTINATION ${package_dir} COMPONENT library)

file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ndfuse.pc.in ndfuse.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ndfuse.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)

if(TARGET ndfuse_command)
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(ndfuse_command PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
  install(TARGETS ndfuse_command COMPONENT library)
endif()

foreach(module ndfuse_openblas ndfuse_arpack ndfuse_fftw ndfuse_suitesparse)
  if(TARGET ${module})
    install(TARGETS ${module} DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT library)
    install(TARGETS ${module} DESTINATION ndfuse COMPONENT python EXCLUDE_FROM_ALL)
  endif()
endforeach()

# A wheel cannot hold links, so there the library has the name that is looked for.
if(TARGET _core)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS _core DESTINATION ndfuse COMPONENT python EXCLUDE_FROM_ALL)
  install(PROGRAMS $<TARGET_FILE:ndfuse> RENAME $<TARGET_SONAME_FILE_NAME:ndfuse> DESTINATION ndfuse
          COMPONENT python EXCLUDE_FROM_ALL)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/python/ndfuse DESTINATION . COMPONENT python EXCLUDE_FROM_ALL
          FILES_MATCHING PATTERN *.pyi PATTERN __pycache__ EXCLUDE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
