# What `cmake --install` gives: the command, two shared libraries, their headers, a CMake package and
# pkg-config files.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
file(CONFIGURE OUTPUT empty.cc CONTENT "")

# Makes the target `name`_shared of whole static libraries.
function(nunatak_shared_library name export_name description)
  set(target ${name}_shared)
  add_library(${target} SHARED ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
    LINKER:--as-needed)
  if(NOT NUNATAK_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
  string(JOIN "," whole WHOLE_ARCHIVE ${ARGN})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    EXPORT_NAME ${export_name}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINK_LIBRARY_OVERRIDE ${whole})
  install(TARGETS ${target} EXPORT nunatakTargets)

  # Paths are relative to the file, so that the installation can be moved.
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
    BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE include_dir)
  string(REPLACE "_" "-" package ${name})
  configure_file(${CMAKE_CURRENT_LIST_DIR}/nunatak.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

nunatak_shared_library(nunatak_kernel kernel "Iceberg's plans and commits, for any engine" nunatak_kernel)
if(NOT NUNATAK_KERNEL_ONLY)
  nunatak_shared_library(nunatak nunatak "Apache Iceberg in C++" ${NUNATAK_PARTS})
endif()
if(NUNATAK_APPS)
  install(TARGETS nunatak_cli)
endif()
if(TARGET nunatak_adbc)
  install(TARGETS nunatak_adbc LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nunatak)
install(DIRECTORY include/nunatak TYPE INCLUDE)
install(EXPORT nunatakTargets NAMESPACE nunatak:: DESTINATION ${package_dir})
write_basic_package_version_file(nunatakConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/nunatakConfig.cmake ${PROJECT_BINARY_DIR}/nunatakConfigVersion.cmake
  DESTINATION ${package_dir})
