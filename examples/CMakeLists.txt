# Builds the examples against an installed Nunatak: cmake -DCMAKE_PREFIX_PATH=where/it/lies
cmake_minimum_required(VERSION 3.25)
project(nunatak_examples CXX)

find_package(nunatak REQUIRED)
foreach(example trips history)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE nunatak::nunatak)
endforeach()
add_executable(kernel kernel.cc)
target_link_libraries(kernel PRIVATE nunatak::kernel)
