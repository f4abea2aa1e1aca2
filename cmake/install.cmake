# What `cmake --install` gives: the command, a shared library, its headers and a CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(nunatak_shared SHARED ${PROJECT_BINARY_DIR}/empty.cc)
target_link_libraries(nunatak_shared PRIVATE nunatak_sql)
target_include_directories(nunatak_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(nunatak_shared INTERFACE cxx_std_20)
target_link_options(nunatak_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(nunatak_shared PROPERTIES
  OUTPUT_NAME nunatak
  EXPORT_NAME nunatak
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,nunatak_sql,nunatak_rows,nunatak_remote,nunatak_kernel")

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nunatak)
install(TARGETS nunatak_cli)
install(TARGETS nunatak_shared EXPORT nunatakTargets)
install(DIRECTORY include/nunatak TYPE INCLUDE)
install(EXPORT nunatakTargets NAMESPACE nunatak:: DESTINATION ${package_dir})
write_basic_package_version_file(nunatakConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/nunatakConfig.cmake ${PROJECT_BINARY_DIR}/nunatakConfigVersion.cmake
  DESTINATION ${package_dir})
