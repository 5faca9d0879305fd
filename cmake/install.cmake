include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/msense)
install(TARGETS msense EXPORT msense)
if(TARGET msense-worker)
  install(TARGETS msense-worker)
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT msense NAMESPACE msense:: FILE msense-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(msense-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/msense-config-version.cmake DESTINATION ${package_dir})

# Relative, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(cmake/msense.pc.in msense.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/msense.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
