# What `cmake --install` puts in place. Nothing in it names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hlorun)
set_target_properties(hlorun_io PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS hlorun hlorun_io hlorun_archive hlorun_io_archive hlorun_cli EXPORT hlorun)
install(TARGETS hlorun_pjrt DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/hlorun TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(EXPORT hlorun NAMESPACE hlorun:: FILE hlorunTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(hlorunConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/hlorunConfig.cmake cmake/HlorunAot.cmake
  ${PROJECT_BINARY_DIR}/hlorunConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(hlorun_install_pc name description requires libraries)
  list(TRANSFORM libraries PREPEND -l)
  list(JOIN libraries " " private)
  configure_file(cmake/hlorun.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
hlorun_install_pc(hlorun "Runs StableHLO programs as native code" "" "m;pthread;${CMAKE_DL_LIBS}")
hlorun_install_pc(hlorun_io "Tensor and weight files for hlorun" hlorun "${hlorun_io_libraries}")
