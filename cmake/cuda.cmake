# Enables CUDA as FAIRSPEED_CUDA asks, for fairspeed and for plugins, and sets FAIRSPEED_WITH_CUDA.

set(FAIRSPEED_CUDA AUTO CACHE STRING "Build the CUDA contenders: ON, OFF, or AUTO (if nvcc is found)")
set(FAIRSPEED_WITH_CUDA OFF)
if(FAIRSPEED_CUDA AND NOT DEFINED ENV{CUDACXX})
  # A plugin is compiled as fairspeed was, where that compiler is at hand.
  include(${CMAKE_CURRENT_LIST_DIR}/cuda_compilers.cmake OPTIONAL)
  find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin)
endif()
if(NOT FAIRSPEED_CUDA OR (FAIRSPEED_CUDA STREQUAL "AUTO" AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX}))
  message(STATUS "fairspeed: building without CUDA")
  return()
endif()

# The choice stays out of the cache, where it would pass for the user's at the next configuration.
include(${CMAKE_CURRENT_LIST_DIR}/cuda_architectures.cmake)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}")
endif()
if(CMAKE_CUDA_ARCHITECTURES MATCHES "^(native)?$")
  set(compilers ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
  list(GET compilers 0 compiler)
  fairspeed_cuda_architectures(CMAKE_CUDA_ARCHITECTURES ${compiler})
endif()
fairspeed_use_all_of_hopper(CMAKE_CUDA_ARCHITECTURES)
message(STATUS "fairspeed: building CUDA for ${CMAKE_CUDA_ARCHITECTURES}")

enable_language(CUDA)
# nvcc's host compiler may have a C library of its own, as conda's has. Everything is linked against the C++ compiler's.
if(CMAKE_CUDA_HOST_COMPILER)
  set(CMAKE_CUDA_HOST_LINK_LAUNCHER ${CMAKE_CXX_COMPILER})
  set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})
endif()
# Debian 12's CMake does not know this flag.
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
find_package(CUDAToolkit REQUIRED GLOBAL)
# CMake gives a module of CUDA sources alone no path to the toolkit, which the loader may not know.
list(APPEND CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
set(FAIRSPEED_CUDA_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
# nvcc 12 hands g++ unnamed namespaces in a form that draws false warnings about visibility.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND FAIRSPEED_CUDA_OPTIONS $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wno-attributes>)
endif()
set(FAIRSPEED_WITH_CUDA ON)
