# Gives the targets nunatak::nunatak and nunatak::kernel. A program links one of them.
include(${CMAKE_CURRENT_LIST_DIR}/nunatakTargets.cmake)

# The archive brings a newer C++ runtime than most systems have, and a process can have only one.
cmake_path(SET nunatak_runtime NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../nunatak/libstdc++.so.6)
if(EXISTS ${nunatak_runtime})
  set_property(TARGET nunatak::nunatak nunatak::kernel PROPERTY INTERFACE_LINK_LIBRARIES ${nunatak_runtime})
endif()
unset(nunatak_runtime)
